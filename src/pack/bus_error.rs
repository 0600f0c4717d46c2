//! Keeps the process alive when a mapped file goes away. Reading a file that was truncated, or whose card was
//! pulled, raises SIGBUS. The handler replaces that map with zeros and sets a flag, as Wayland compositors do
//! for their clients' buffers. Readers then return an error.

#![expect(unsafe_code, reason = "a signal handler can only be installed and run through libc")]

use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};

/// The record of one map. A signal handler can take no lock, so the slots form a list that only grows, and free
/// slots are reused.
#[derive(Default)]
struct Slot {
    start: AtomicUsize,
    /// The length of the map, or zero if the slot is free.
    length: AtomicUsize,
    is_lost: AtomicPtr<AtomicBool>,
    next: Option<&'static Slot>,
}

static SLOTS: AtomicPtr<Slot> = AtomicPtr::new(null_mut());
static FREE: Mutex<Vec<&'static Slot>> = Mutex::new(Vec::new());
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

/// Keeps a map registered with the handler. Drop the guard before the map.
pub(super) struct MapGuard {
    slot: &'static Slot,
    _is_lost: Arc<AtomicBool>,
}

impl MapGuard {
    pub(super) fn new(map: &[u8], is_lost: &Arc<AtomicBool>) -> Self {
        static HANDLER: Once = Once::new();
        HANDLER.call_once(install);
        let mut free = FREE.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = free.pop().unwrap_or_else(|| {
            let slot: &'static Slot =
                Box::leak(Box::new(Slot { next: first_slot(), ..Slot::default() }));
            SLOTS.store(std::ptr::from_ref(slot).cast_mut(), SeqCst);
            slot
        });
        slot.is_lost.store(Arc::as_ptr(is_lost).cast_mut(), SeqCst);
        slot.start.store(map.as_ptr() as usize, SeqCst);
        slot.length.store(map.len(), SeqCst);
        Self { slot, _is_lost: Arc::clone(is_lost) }
    }
}

impl Drop for MapGuard {
    fn drop(&mut self) {
        self.slot.length.store(0, SeqCst);
        FREE.lock().unwrap_or_else(PoisonError::into_inner).push(self.slot);
    }
}

fn first_slot() -> Option<&'static Slot> {
    // SAFETY: the pointer is null, or points to a slot that was leaked.
    unsafe { SLOTS.load(SeqCst).as_ref() }
}

fn install() {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGBUS, std::ptr::null(), &raw mut action);
        let _ = PREVIOUS.set(action);
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &raw const action, null_mut());
    }
}

extern "C" fn handle(signal: libc::c_int, information: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the system passes a valid record. A slot that holds the address belongs to a map that the
    // interrupted thread is borrowing, so the map and its flag are alive, and only that map is replaced.
    unsafe {
        let address = (*information).si_addr() as usize;
        for slot in std::iter::successors(first_slot(), |slot| slot.next) {
            let start = slot.start.load(SeqCst);
            let length = slot.length.load(SeqCst);
            // Another thread may have reused the slot between the two loads.
            if address.wrapping_sub(start) < length && slot.start.load(SeqCst) == start {
                (*slot.is_lost.load(SeqCst)).store(true, SeqCst);
                let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
                if libc::mmap(start as _, length, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED
                {
                    return;
                }
            }
        }
        // The address is in none of our maps. The previous handler is restored, and gets the signal when the
        // access is retried.
        if let Some(previous) = PREVIOUS.get() {
            libc::sigaction(signal, previous, null_mut());
        }
    }
}
