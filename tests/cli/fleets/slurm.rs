//! A Slurm cluster of two nodes, in a scratch folder and on loopback.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::support::{Project, wait_until};

pub struct Cluster {
    folder: TempDir,
    daemons: Vec<Child>,
}

impl Cluster {
    /// Starts a cluster with the partitions `red` and `blue`. Only root can.
    pub fn start() -> Self {
        let mut cluster = Self { folder: TempDir::new().unwrap(), daemons: Vec::new() };
        let folder = cluster.folder.path().to_owned();
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = listeners.map(|listener| listener.local_addr().unwrap().port().to_string());
        let host = rustix::system::uname()
            .nodename()
            .to_str()
            .unwrap()
            .split('.')
            .next()
            .unwrap()
            .to_owned();
        let values = [
            ("FOLDER", folder.to_str().unwrap()),
            ("HOST", &host),
            ("PORT0", &ports[0]),
            ("PORT1", &ports[1]),
            ("PORT2", &ports[2]),
        ];
        let text =
            values.iter().fold(include_str!("slurm.conf").to_owned(), |text, (name, value)| {
                text.replace(&format!("@{name}@"), value)
            });
        fs::write(folder.join("slurm.conf"), text).unwrap();

        let file = |option: &str, name: &str| format!("--{option}={}", folder.join(name).display());
        assert!(
            cluster
                .command("mungekey")
                .args(["--create", &file("keyfile", "key")])
                .status()
                .unwrap()
                .success()
        );
        let files = [
            ("key-file", "key"),
            ("socket", "munge"),
            ("pid-file", "munge.pid"),
            ("seed-file", "seed"),
        ];
        let files = files.map(|(option, name)| file(option, name));
        cluster.daemon(
            "munged",
            &[&["--foreground", "--force"], &files.each_ref().map(String::as_str)[..]].concat(),
        );
        wait_until(|| folder.join("munge").exists());
        cluster.daemon("slurmctld", &["-D"]);
        cluster.daemon("slurmd", &["-D", "-N", "red1"]);
        cluster.daemon("slurmd", &["-D", "-N", "blue1"]);
        wait_until(|| {
            cluster.ask("sinfo", &["--noheader", "--Node", "--format=%t"]) == "idle\nidle\n"
        });
        cluster
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command.env("PATH", std::env::var("PATH").unwrap() + ":/usr/sbin");
        command
    }

    fn daemon(&mut self, program: &str, arguments: &[&str]) {
        let mut command = self.command(program);
        self.daemons.push(
            command.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
        );
    }

    /// Runs one of Slurm's commands, and returns its stdout.
    pub fn ask(&self, program: &str, arguments: &[&str]) -> String {
        String::from_utf8(self.command(program).args(arguments).output().unwrap().stdout).unwrap()
    }

    pub fn project(&self) -> Project {
        Project::new().env("SLURM_CONF", self.folder.path().join("slurm.conf").display())
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for partition in ["red", "blue"] {
            self.ask("scancel", &["--partition", partition]);
        }
        for daemon in self.daemons.iter_mut().rev() {
            _ = (daemon.kill(), daemon.wait());
        }
    }
}
