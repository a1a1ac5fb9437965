//! Categories. They are fixed, and none holds another.

use super::{count, entry, find, tell, tools};
use crate::prelude::*;
use tutti_base::settings;
use tutti_engine::{Event, Measure};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Category {
    Settings,
    Queues,
    Protocols,
    Communicators,
}

const ALL: &[Category] = &[Category::Settings, Category::Queues, Category::Protocols, Category::Communicators];

impl Category {
    fn name_and_description(self) -> (&'static str, &'static str) {
        match self {
            Self::Settings => ("settings", "The settings, which the environment can also set."),
            Self::Queues => ("queues", "Receives and messages that wait for each other."),
            Self::Protocols => ("protocols", "How the bytes of medium and long messages arrive."),
            Self::Communicators => ("communicators", "The making of communicators."),
        }
    }

    /// The indices of those in `list` that belong here.
    fn members<T>(self, list: &[T], category_of: fn(&T) -> Self) -> Vec<i32> {
        (0..).zip(list).filter(|(_, member)| category_of(member) == self).map(|(index, _)| index).collect()
    }

    fn controls(self) -> Vec<i32> {
        self.members(settings::ALL, |_| Self::Settings)
    }

    fn measures(self) -> Vec<i32> {
        self.members(Measure::ALL, |&measure| match measure.is_total() && measure != Measure::UnexpectedArrivals {
            true => Self::Protocols,
            false => Self::Queues,
        })
    }

    fn events(self) -> Vec<i32> {
        self.members(Event::ALL, |event| if event.concerns_messages() { Self::Queues } else { Self::Communicators })
    }
}

fn list(index: i32, members: fn(Category) -> Vec<i32>, indices: &mut [i32]) -> Result<()> {
    indices.iter_mut().zip(members(entry(ALL, index)?)).for_each(|(place, member)| *place = member);
    Ok(())
}

pub(crate) fn t_category_get_num(number: Out<i32>) -> Result<()> {
    count(ALL, number)
}

pub(crate) fn t_category_get_index(name: &str, index: Out<i32>) -> Result<()> {
    find(ALL, |category| category.name_and_description().0 == name, index)
}

pub(crate) fn t_category_get_info(
    index: i32,
    name: ToolString,
    description: ToolString,
    controls: Option<Out<usize>>,
    measures: Option<Out<usize>>,
    categories: Option<Out<usize>>,
) -> Result<()> {
    let category = entry(ALL, index)?;
    name.set(category.name_and_description().0);
    description.set(category.name_and_description().1);
    tell(controls, category.controls().len());
    tell(measures, category.measures().len());
    tell(categories, 0);
    Ok(())
}

pub(crate) fn t_category_get_num_events(index: i32, number: Out<i32>) -> Result<()> {
    count(&entry(ALL, index)?.events(), number)
}

pub(crate) fn t_category_get_cvars(index: i32, indices: &mut [i32]) -> Result<()> {
    list(index, Category::controls, indices)
}

pub(crate) fn t_category_get_pvars(index: i32, indices: &mut [i32]) -> Result<()> {
    list(index, Category::measures, indices)
}

pub(crate) fn t_category_get_events(index: i32, indices: &mut [i32]) -> Result<()> {
    list(index, Category::events, indices)
}

pub(crate) fn t_category_get_categories(index: i32, indices: &mut [i32]) -> Result<()> {
    list(index, |_| Vec::new(), indices)
}

pub(crate) fn t_category_changed(update_number: Out<i32>) -> Result<()> {
    tools().map(|_| update_number.set(0))
}
