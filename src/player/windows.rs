//! Calls into Windows: for the console, for keeping the display on, and for touch without its gestures.

#![expect(unsafe_code, reason = "each function here is a call into the system")]

use windows::Win32::Foundation::{HANDLE, HWND, PROPERTYKEY};
use windows::Win32::System::Com::StructuredStorage::PROPVARIANT;
use windows::Win32::System::Console::{
    ATTACH_PARENT_PROCESS, AttachConsole, FreeConsole, GetConsoleProcessList, GetStdHandle,
    STD_ERROR_HANDLE,
};
use windows::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows::Win32::System::Power::{ES_CONTINUOUS, ES_DISPLAY_REQUIRED, SetThreadExecutionState};
use windows::Win32::UI::Controls::FEEDBACK_TYPE;
use windows::Win32::UI::Shell::PropertiesSystem::{IPropertyStore, SHGetPropertyStoreForWindow};
use windows::Win32::UI::WindowsAndMessaging::{MB_ICONERROR, MessageBoxW, SetPropW};
use windows::core::{BOOL, GUID, HSTRING, s, w};
use winit::raw_window_handle::{HasWindowHandle, RawWindowHandle};
use winit::window::Window;

/// Flags that turn off press-and-hold for a right click, the ring round a pen, and flicks.
const TABLET_FLAGS: usize = 0x0000_0001 | 0x0000_0008 | 0x0000_0010 | 0x0001_0000;
/// The key of the window property `System.EdgeGesture.DisableTouchWhenFullscreen`.
const NO_EDGE_GESTURES: PROPERTYKEY =
    PROPERTYKEY { fmtid: GUID::from_u128(0x32ce38b2_2c9a_41b1_9bc5_b3784394aa44), pid: 2 };

/// Attaches to the terminal that started the program, or frees a console that was made only because its icon
/// was tapped. Returns true if nobody will see what is printed.
///
/// The Windows zip has the program twice: only a console program makes a terminal wait, and only one without
/// a console opens cleanly from a tap.
pub(crate) fn settle_console(has_arguments: bool) -> bool {
    // SAFETY: the one pointer is to a live array, whose length goes with it.
    unsafe {
        match GetConsoleProcessList(&mut [0; 2]) {
            0 => {
                AttachConsole(ATTACH_PARENT_PROCESS).is_err()
                    && GetStdHandle(STD_ERROR_HANDLE).is_err()
            }
            1 if !has_arguments => FreeConsole().is_ok(),
            _ => false,
        }
    }
}

pub(crate) fn show_error(message: &str) {
    // SAFETY: both strings outlive the call.
    unsafe { MessageBoxW(None, &HSTRING::from(message), w!("Mutoscope"), MB_ICONERROR) };
}

pub(super) fn keep_display_on(is_on: bool) {
    // SAFETY: the call takes only flags.
    unsafe {
        SetThreadExecutionState(if is_on {
            ES_CONTINUOUS | ES_DISPLAY_REQUIRED
        } else {
            ES_CONTINUOUS
        })
    };
}

/// Turns off the system's touch feedback, press-and-hold menu and edge gestures, since a finger that rests or
/// slides in from the edge is steering. A call that fails is ignored.
pub(super) fn calm_touch(window: &Window) {
    type SetFeedback =
        unsafe extern "system" fn(HWND, FEEDBACK_TYPE, u32, u32, *const BOOL) -> BOOL;

    let Ok(RawWindowHandle::Win32(handle)) = window.window_handle().map(|handle| handle.as_raw())
    else {
        return;
    };
    let window = HWND(handle.hwnd.get() as _);
    // SAFETY: the window is alive and belongs to this thread, on which winit has started COM. The function
    // that is looked up has the signature in winuser.h. Linking to it would keep Wine from starting the program.
    unsafe {
        let _ = SetPropW(
            window,
            w!("MicrosoftTabletPenServiceProperty"),
            Some(HANDLE(TABLET_FLAGS as _)),
        );
        if let Some(found) = GetModuleHandleW(w!("user32.dll"))
            .ok()
            .and_then(|user| GetProcAddress(user, s!("SetWindowFeedbackSetting")))
        {
            let set_feedback: SetFeedback = std::mem::transmute(found);
            // The kinds of feedback are numbered from 1 to 11, and press-and-hold is among them.
            for kind in (1..=11).map(FEEDBACK_TYPE) {
                let _ = set_feedback(window, kind, 0, size_of::<BOOL>() as u32, &BOOL(0));
            }
        }
        if let Ok(store) = SHGetPropertyStoreForWindow::<IPropertyStore>(window) {
            let _ = store.SetValue(&NO_EDGE_GESTURES, &PROPVARIANT::from(true));
        }
    }
}
