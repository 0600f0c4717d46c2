//! The order in which back ends and adapters are tried.

use wgpu::{Backend, Backends, DeviceType};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Search {
    pub preferred: DeviceType,
    pub allows_software: bool,
    /// Back ends that have refused a shader, and so are tried last.
    pub avoided: Backends,
}

/// The back ends of one wgpu instance, which loads their drivers and no others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Attempt {
    pub backends: Backends,
    pub allows_software: bool,
}

impl Search {
    /// A window prefers an integrated GPU, since showing JPEGs is light work and a tablet runs on a battery.
    pub(crate) const FOR_WINDOW: Self = Self {
        preferred: DeviceType::IntegratedGpu,
        allows_software: true,
        avoided: Backends::empty(),
    };
    pub(super) const FOR_RENDERING: Self =
        Self { preferred: DeviceType::DiscreteGpu, ..Self::FOR_WINDOW };

    /// Lists the attempts in order. The back ends that the user has `named` come first. On Windows DirectX 12
    /// is next, alone, although wgpu lists Vulkan first: some Vulkan drivers there crash as they start, and
    /// only DirectX 12 waits for the display before it gives a buffer. That attempt leaves out the software
    /// adapter of DirectX 12, which must not outrank another back end's hardware.
    pub(super) fn attempts(self, named: Option<Backends>, is_windows: bool) -> Vec<Attempt> {
        let Self { allows_software, avoided, .. } = self;
        let attempts = [
            (named.unwrap_or(Backends::empty()), allows_software),
            (if is_windows { Backends::DX12 - avoided } else { Backends::empty() }, false),
            (Backends::all() - avoided, allows_software),
            (avoided, allows_software),
        ];
        attempts
            .into_iter()
            .filter(|(backends, _)| !backends.is_empty())
            .map(|(backends, allows_software)| Attempt { backends, allows_software })
            .collect()
    }

    /// Returns the sort key of an adapter within an attempt. The least key is tried first.
    pub(super) fn rank(self, kind: DeviceType, backend: Backend) -> impl Ord + use<> {
        let is_software = kind == DeviceType::Cpu;
        (is_software, backend == Backend::Gl, kind != self.preferred, backend != Backend::Dx12)
    }
}

#[cfg(test)]
mod tests {
    use Backend::{Dx12, Gl, Vulkan};
    use DeviceType::{Cpu, DiscreteGpu, IntegratedGpu};

    use super::*;

    type Adapter = (DeviceType, Backend);

    const WARP: Adapter = (Cpu, Dx12);
    const TABLET: [Adapter; 4] =
        [(IntegratedGpu, Vulkan), WARP, (IntegratedGpu, Dx12), (IntegratedGpu, Gl)];

    /// Returns the adapter that is tried first on Windows, and the back ends of its attempt.
    fn first(
        search: Search,
        named: Option<Backends>,
        adapters: &[Adapter],
    ) -> Option<(Adapter, Backends)> {
        search.attempts(named, true).into_iter().find_map(|attempt| {
            let offered = adapters.iter().filter(|(kind, backend)| {
                attempt.backends.contains((*backend).into())
                    && (attempt.allows_software || *kind != Cpu)
            });
            let best = offered.min_by_key(|(kind, backend)| search.rank(*kind, *backend))?;
            Some((*best, attempt.backends))
        })
    }

    #[test]
    fn windows_tries_directx_alone_and_then_any_hardware_before_software() {
        let first = |adapters: &[Adapter]| first(Search::FOR_WINDOW, None, adapters).unwrap();
        assert_eq!(first(&TABLET), ((IntegratedGpu, Dx12), Backends::DX12));
        assert_eq!(first(&[WARP, (IntegratedGpu, Gl), (DiscreteGpu, Vulkan)]).0.1, Vulkan);
        assert_eq!(first(&[WARP, (IntegratedGpu, Gl)]).0.1, Gl);
        assert_eq!(first(&[(Cpu, Vulkan), WARP]).0, WARP);
        assert_eq!(
            Search::FOR_WINDOW.attempts(None, false),
            [Attempt { backends: Backends::all(), allows_software: true }]
        );
    }

    #[test]
    fn a_named_back_end_comes_first_and_one_that_refused_a_shader_last() {
        let backend = |search, named, adapters: &[_]| first(search, named, adapters).unwrap().0.1;
        assert_eq!(backend(Search::FOR_WINDOW, Some(Backends::GL), &TABLET), Gl);
        assert_eq!(backend(Search::FOR_WINDOW, Some(Backends::METAL), &TABLET), Dx12);
        let avoiding = Search { avoided: Backends::DX12, ..Search::FOR_WINDOW };
        assert_eq!(backend(avoiding, None, &TABLET), Vulkan);
        assert_eq!(backend(avoiding, None, &[(IntegratedGpu, Dx12)]), Dx12);
    }

    #[test]
    fn a_search_for_hardware_takes_no_software_even_of_a_named_back_end() {
        let search = Search { allows_software: false, ..Search::FOR_WINDOW };
        for named in [None, Some(Backends::DX12)] {
            assert_eq!(first(search, named, &[WARP, (Cpu, Vulkan)]), None);
        }
    }
}
