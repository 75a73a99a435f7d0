//! A process and all its children, which end when we do, however that happens.
//!
//! A shell leads the process group and waits on a pipe that only we hold. The kernel closes that pipe even when
//! we are killed, and the shell then removes the scratch folder and kills its group.

use std::io;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

const WATCHDOG: &str = r#"trap '' HUP INT TERM; read _; rm -rf -- "$1"; kill -s KILL 0"#;

pub(super) struct Group {
    watchdog: Child,
    process: Child,
    _scratch: TempDir,
}

impl Group {
    pub fn spawn(command: &mut Command, scratch: TempDir) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG, "jsonassay-watchdog"]).arg(scratch.path());
        shell.env_clear().env("PATH", "/usr/bin:/bin");
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut watchdog = join(&mut shell, 0)?.spawn()?;
        match join(command.stdin(Stdio::null()), watchdog.id())?.spawn() {
            Ok(process) => Ok(Self { watchdog, process, _scratch: scratch }),
            Err(cause) => {
                _ = watchdog.wait();
                Err(cause)
            }
        }
    }

    pub fn has_exited(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        _ = self.watchdog.wait();
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Group 0 is a new one.
#[cfg(unix)]
fn join(command: &mut Command, group: u32) -> io::Result<&mut Command> {
    Ok(std::os::unix::process::CommandExt::process_group(command, group.cast_signed()))
}

#[cfg(not(unix))]
fn join(_: &mut Command, _: u32) -> io::Result<&mut Command> {
    Err(io::Error::other("managed servers need Linux or macOS"))
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{BufRead, BufReader, Read};

    use super::*;

    #[test]
    fn dropping_a_group_ends_an_orphaned_grandchild_and_removes_the_scratch_folder() {
        let (output, writer) = io::pipe().unwrap();
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().to_owned();
        let group =
            Group::spawn(Command::new("sh").args(["-c", "sleep 600 & echo ready"]).stdout(writer), scratch);
        let (mut output, mut text) = (BufReader::new(output), String::new());
        output.read_line(&mut text).unwrap();
        drop(group);
        // The pipe ends only when its last writer, the grandchild, does.
        output.read_to_string(&mut text).unwrap();
        assert_eq!(text, "ready\n");
        assert!(!folder.exists());
    }
}
