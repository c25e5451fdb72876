//! Any number of polygons, in meshes that macroquad can take.

use fragwire::glam::{Vec2, Vec3, Vec4};
use macroquad::prelude::{Mesh, Texture2D, Vertex, draw_mesh};

#[derive(Default)]
pub struct MeshBatch {
    meshes: Vec<Mesh>,
    /// The mesh being filled. Later ones are empty, and kept for their memory.
    current: usize,
    texture: Option<Texture2D>,
}

impl MeshBatch {
    /// What one draw call must hold.
    pub const MAX_VERTICES: usize = 8192;
    pub const MAX_INDICES: usize = 3 * Self::MAX_VERTICES;

    pub fn textured(texture: Texture2D) -> Self {
        Self { texture: Some(texture), ..Self::default() }
    }

    /// Adds a convex polygon, which faces those who see its corners go anticlockwise.
    pub fn polygon<const N: usize>(&mut self, corners: [Vertex; N]) {
        let is_full = |mesh: &Mesh| mesh.vertices.len() + N >= Self::MAX_VERTICES;
        self.current += usize::from(self.meshes.get(self.current).is_some_and(is_full));
        if self.current == self.meshes.len() {
            let texture = self.texture.clone();
            self.meshes.push(Mesh { vertices: Vec::new(), indices: Vec::new(), texture });
        }
        let mesh = &mut self.meshes[self.current];
        let first = mesh.vertices.len() as u16;
        mesh.vertices.extend(corners);
        mesh.indices.extend((2..N as u16).flat_map(|n| [first, first + n - 1, first + n]));
    }

    pub fn draw(&self) {
        self.meshes.iter().filter(|mesh| !mesh.vertices.is_empty()).for_each(draw_mesh);
    }

    pub fn clear(&mut self) {
        self.current = 0;
        for mesh in &mut self.meshes {
            mesh.vertices.clear();
            mesh.indices.clear();
        }
    }
}

/// macroquad has an older glam than the game, so vectors cross as arrays.
pub fn vertex(position: Vec3, uv: Vec2, colour: Vec4, extra: Vec4) -> Vertex {
    Vertex {
        position: position.to_array().into(),
        uv: uv.to_array().into(),
        color: colour.to_array().map(|channel| (channel * 255.0) as u8),
        normal: extra.to_array().into(),
    }
}

pub fn plain(position: Vec3, colour: Vec3) -> Vertex {
    vertex(position, Vec2::ZERO, colour.extend(1.0), Vec4::ZERO)
}
