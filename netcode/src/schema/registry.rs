//! The list of a game's components, which it puts together at start-up.

use super::{FieldType, Format, Layout, Reader, Writer};
use std::any::{Any, TypeId};
use std::fmt;

/// A type that [`Components`](super::Components) can hold. Every type that meets the bounds is one.
pub trait Component: FieldType + Clone + Send + Sync + 'static {}

impl<T: FieldType + Clone + Send + Sync + 'static> Component for T {}

pub(super) trait AnyComponent: Any + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn AnyComponent>;
    fn write(&self, format: &Format, writer: &mut Writer<'_>);
    fn swap_skipped(&mut self, other: &mut dyn Any);
}

impl<T: Component> AnyComponent for T {
    fn boxed_clone(&self) -> Box<dyn AnyComponent> {
        Box::new(self.clone())
    }

    fn write(&self, format: &Format, writer: &mut Writer<'_>) {
        writer.field(self, format);
    }

    fn swap_skipped(&mut self, other: &mut dyn Any) {
        other.downcast_mut().into_iter().for_each(|other| self.swap_skipped_within(other));
    }
}

pub(super) struct Registered {
    pub name: String,
    pub type_id: TypeId,
    pub format: Format,
    pub word_count: usize,
    pub describe: fn(&mut Layout, &Format),
    pub read: fn(&Format, &mut Reader<'_>) -> Box<dyn AnyComponent>,
}

/// The components that an entity may have. See [`Components`](super::Components).
///
/// They are kept in the order of their names, so the order of adding them makes no difference.
#[derive(Default)]
pub struct Registry {
    pub(super) components: Vec<Registered>,
}

impl Registry {
    /// A list of no components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a component. Handshakes, recordings and the change feed know it by `name`.
    ///
    /// If the name or the type is added twice, or the name is empty or has a dot, the server and the
    /// client do not start, and say so.
    pub fn add<T: Component>(&mut self, name: &str) -> &mut Self {
        self.add_with::<T>(name, Format::PLAIN)
    }

    /// The same with attributes, as a field has. An audience also hides that the component is there.
    pub fn add_with<T: Component>(&mut self, name: &str, format: Format) -> &mut Self {
        let place = self.components.partition_point(|other| other.name.as_str() < name);
        let registered = Registered {
            name: name.to_owned(),
            type_id: TypeId::of::<T>(),
            format,
            word_count: T::word_count(&format),
            describe: |layout, format| _ = layout.field::<T>("", format),
            read: |format, reader| Box::new(reader.field::<T>(format)),
        };
        self.components.insert(place, registered);
        self
    }

    pub(super) fn place_of<T: Component>(&self) -> Option<usize> {
        self.components.iter().position(|component| component.type_id == TypeId::of::<T>())
    }

    /// Each component is a flag, and then its words.
    pub(super) fn describe(&self, layout: &mut Layout) {
        for (place, component) in self.components.iter().enumerate() {
            let Registered { name, type_id, format, describe, .. } = component;
            let (earlier, tag) = (&self.components[..place], layout.fields.len());
            layout.within(name, |layout| layout.tagged(2, |layout| describe(layout, format)));
            let tag = &mut layout.fields[tag];
            tag.audience = format.audience;
            if name.is_empty() || name.contains('.') {
                tag.fault = Some("a component's name is not empty, and has no dot");
            } else if earlier.iter().any(|other| other.name == *name || other.type_id == *type_id) {
                tag.fault = Some("this component's name or type is registered twice");
            }
        }
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.components.iter().map(|component| &component.name)).finish()
    }
}
