//! A set of processes that none can leave, and that ends with the last handle to it.

use std::{
    io,
    os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle},
    ptr::{null, null_mut},
};

use windows_sys::Win32::System::{JobObjects::*, Threading::GetCurrentProcess};

use super::{checked, wide};

const MAX_LISTED: usize = 4096;

pub struct JobObject(OwnedHandle);

impl JobObject {
    /// Opens the one of that name, if there is one.
    pub fn new(name: Option<&str>) -> io::Result<Self> {
        let name = name.map(wide);
        // SAFETY: the name outlives the call, and a handle that is not null is ours to close.
        let job = unsafe {
            let handle = CreateJobObjectW(null(), name.as_ref().map_or(null(), |it| it.as_ptr()));
            checked(i32::from(!handle.is_null()))?;
            Self(OwnedHandle::from_raw_handle(handle))
        };
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the class and the size are those of `limits`.
        let set = unsafe {
            SetInformationJobObject(job.0.as_raw_handle(), class, (&raw const limits).cast(), size)
        };
        checked(set).map(|()| job)
    }

    /// # Safety
    /// The handle must be open.
    pub unsafe fn add(&self, process: RawHandle) -> io::Result<()> {
        checked(unsafe { AssignProcessToJobObject(self.0.as_raw_handle(), process) })
    }

    pub fn join(&self) -> io::Result<()> {
        // SAFETY: this process's own handle is always open.
        unsafe { self.add(GetCurrentProcess()) }
    }

    pub fn terminate(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    pub fn pids(&self) -> Vec<u32> {
        #[repr(C)]
        struct List {
            assigned: u32,
            listed: u32,
            pids: [usize; MAX_LISTED],
        }
        let mut list = List { assigned: 0, listed: 0, pids: [0; MAX_LISTED] };
        let (class, size) = (JobObjectBasicProcessIdList, size_of::<List>() as u32);
        // SAFETY: `List` is JOBOBJECT_BASIC_PROCESS_ID_LIST with room for more.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                class,
                (&raw mut list).cast(),
                size,
                null_mut(),
            )
        };
        list.pids.iter().take(list.listed as usize).map(|pid| *pid as u32).collect()
    }
}
