//! The objects behind handles.

mod errhandler;
mod file;
mod lasting;
mod object;
mod operation;
mod predefined;
mod table;
mod window;
mod world;

pub use errhandler::{Errhandler, ErrhandlerCallback, HeldErrhandler};
pub use file::{file_errhandler, set_file_errhandler};
pub use lasting::{Lasting, Purpose};
pub use object::{Managed, Object, ObjectKind};
pub use operation::{Op, UserCallback};
pub use predefined::{SharedInfo, Type, predefined_type};
pub use table::Table;
pub use window::{Win, Window};
pub use world::{Comm, comm_self, comm_world};
pub(crate) use world::{install_world, name_context, remove_world};

/// The `KIND` and the `table` of an `impl Managed`.
macro_rules! managed_as {
    ($kind:ident, $value:ty) => {
        const KIND: $crate::objects::ObjectKind = $crate::objects::ObjectKind::$kind;

        #[inline]
        fn table() -> &'static $crate::objects::Table<$crate::objects::Object<Self>> {
            static TABLE: $crate::objects::Table<$crate::objects::Object<$value>> = $crate::objects::Table::new();
            &TABLE
        }
    };
}
pub(crate) use managed_as;
