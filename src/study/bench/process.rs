//! The processor time, disk reads and memory that this process has used, or `None` if the system does not say.

pub(super) use system::{blocks_read, cpu_seconds, private_bytes};

#[cfg(unix)]
mod system {
    fn usage() -> Option<libc::rusage> {
        let mut usage = std::mem::MaybeUninit::uninit();
        // SAFETY: the call is given space for an `rusage`, and fills it when it succeeds.
        #[expect(unsafe_code)]
        unsafe {
            (libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr()) == 0)
                .then(|| usage.assume_init())
        }
    }

    pub(crate) fn cpu_seconds() -> Option<f64> {
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        usage().map(|usage| seconds(usage.ru_utime) + seconds(usage.ru_stime))
    }

    /// Returns the blocks read from a device, which leaves out reads from the system's cache.
    pub(crate) fn blocks_read() -> Option<u64> {
        usage()?.ru_inblock.try_into().ok()
    }

    /// Returns the process's private memory, with swap and page tables and without mapped files.
    pub(crate) fn private_bytes() -> Option<u64> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let bytes = |key: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(key))?;
            Some(1024 * value.split_whitespace().next()?.parse::<u64>().ok()?)
        };
        Some(bytes("RssAnon:")? + bytes("VmSwap:").unwrap_or(0) + bytes("VmPTE:").unwrap_or(0))
    }
}

#[cfg(windows)]
mod system {
    use windows::Win32::Foundation::FILETIME;
    use windows::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
    use windows::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};

    pub(crate) fn cpu_seconds() -> Option<f64> {
        let [created, exited, kernel, user] = &mut [FILETIME::default(); 4];
        // SAFETY: each pointer is to a `FILETIME` that outlives the call.
        #[expect(unsafe_code)]
        unsafe { GetProcessTimes(GetCurrentProcess(), created, exited, kernel, user) }.ok()?;
        let tenths_of_microseconds =
            |time: &FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
        Some((tenths_of_microseconds(kernel) + tenths_of_microseconds(user)) as f64 / 1e7)
    }

    pub(crate) fn blocks_read() -> Option<u64> {
        None
    }

    /// Returns the process's commit charge.
    pub(crate) fn private_bytes() -> Option<u64> {
        let mut counters = PROCESS_MEMORY_COUNTERS::default();
        let size = size_of_val(&counters) as u32;
        // SAFETY: the pointer is to as many bytes as the call is told.
        #[expect(unsafe_code)]
        unsafe { GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size) }.ok()?;
        Some(counters.PagefileUsage as u64)
    }
}
