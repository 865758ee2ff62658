//! A long array of which only the parts in use take memory.

const PAGE: usize = 256;

pub struct Paged<T>(Vec<Option<Box<[T]>>>);

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone + Default> Paged<T> {
    /// `None` stands for the default.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index / PAGE)?.as_ref().map(|page| &page[index % PAGE])
    }

    /// The items of the parts in use, with their indices.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        let pages = self.0.iter().enumerate();
        pages.flat_map(|(page, items)| (page * PAGE..).zip(items.iter().flatten()))
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> &mut T {
        if index / PAGE >= self.0.len() {
            self.0.resize(index / PAGE + 1, None);
        }
        &mut self.0[index / PAGE].get_or_insert_with(|| vec![T::default(); PAGE].into())
            [index % PAGE]
    }
}
