//! The world in three dimensions. Every mesh and texture is made here, in code.

mod batch;
mod camera;
pub mod colours;
mod fixtures;
mod glow;
mod lightmap;
mod map_mesh;
pub mod models;
mod particles;
pub mod shaders;
mod sky;
mod solids;

pub use batch::MeshBatch;
pub use camera::{Camera, FixedCamera};
pub use glow::Glow;
pub use particles::Particles;

use crate::game::Map;
use fragwire::glam::Vec4;
use macroquad::prelude::{
    Material, clear_background, gl_use_default_material, gl_use_material, set_camera,
};
use map_mesh::MapMesh;
use std::sync::Arc;

/// Gathers one frame's models and glows, and draws them in a map.
pub struct Renderer {
    pub solids: MeshBatch,
    pub glow: Glow,
    /// Passing lights on the map: position and radius. The nearest two are drawn.
    pub flashes: Vec<Vec4>,
    map_mesh: Option<MapMesh>,
    map_material: Material,
    solid_material: Material,
    glow_material: Material,
}

impl Renderer {
    pub fn new() -> Result<Self, macroquad::Error> {
        Ok(Self {
            solids: MeshBatch::default(),
            glow: Glow::default(),
            flashes: Vec::new(),
            map_mesh: None,
            map_material: shaders::map()?,
            solid_material: shaders::solid()?,
            glow_material: shaders::glow()?,
        })
    }

    pub fn draw(&mut self, map: &Arc<Map>, camera: &Camera, seconds: f32) {
        self.map_mesh.take_if(|map_mesh| !Arc::ptr_eq(&map_mesh.map, map));
        let map_mesh = self.map_mesh.get_or_insert_with(|| MapMesh::new(map.clone()));
        map_mesh.take_baked_light();
        fixtures::add(&mut self.solids, &mut self.glow, map, seconds);
        set_camera(&camera.for_drawing());
        // This is what clears the depth buffer.
        clear_background(colours::flat(sky::horizon(map)));

        gl_use_material(&self.solid_material);
        self.solids.draw();

        let distance = |flash: &Vec4| flash.truncate().distance(camera.eye) - flash.w;
        self.flashes.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.flashes.resize(2, Vec4::ZERO);
        let material = &self.map_material;
        material.set_uniform("Eye", camera.eye.to_array());
        material.set_uniform("Haze", sky::horizon(map).to_array());
        material.set_uniform("FlashA", self.flashes[0].to_array());
        material.set_uniform("FlashB", self.flashes[1].to_array());
        gl_use_material(material);
        map_mesh.surfaces.draw();

        // What lies furthest goes last, so that the depth test spares most of its pixels.
        gl_use_material(&self.solid_material);
        map_mesh.sky.draw();

        sky::add_sun_and_clouds(&mut self.glow, map, seconds);
        gl_use_material(&self.glow_material);
        self.glow.draw(camera);
        gl_use_default_material();

        self.solids.clear();
        self.flashes.clear();
    }
}
