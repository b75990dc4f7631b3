//! The environment variables that choose which GPUs a process sees.

use crate::target::Vendor;

pub const HIP_DEVICES: &str = "HIP_VISIBLE_DEVICES";
pub const CUDA_DEVICES: &str = "CUDA_VISIBLE_DEVICES";
pub const ROCR_DEVICES: &str = "ROCR_VISIBLE_DEVICES";

/// Hides some of this process's GPUs from a child process.
pub struct GpuFilter {
    pub variable: &'static str,
    /// The list that chose this process's own GPUs, if one was set.
    ours: Option<String>,
}

impl GpuFilter {
    /// A filter by the variable that the HIP or CUDA runtime itself obeys.
    pub fn of_runtime(vendor: Vendor) -> Self {
        // HIP also obeys CUDA's variable, where its own is not set.
        let obeyed: &[_] = match vendor {
            Vendor::Amd => &[HIP_DEVICES, CUDA_DEVICES],
            Vendor::Nvidia => &[CUDA_DEVICES],
        };
        Self { variable: obeyed[0], ours: obeyed.iter().find_map(|name| std::env::var(name).ok()) }
    }

    /// As `of_runtime`, but on AMD it uses the variable of ROCr, the layer under HIP, unless HIP's
    /// own is in use. A GPU that ROCr hides is not even opened.
    pub fn deepest(vendor: Vendor) -> Self {
        match Self::of_runtime(vendor) {
            Self { ours: None, .. } if vendor == Vendor::Amd => {
                Self { variable: ROCR_DEVICES, ours: std::env::var(ROCR_DEVICES).ok() }
            }
            filter => filter,
        }
    }

    /// The variable's value for a child that is to see only these of this process's GPUs.
    pub fn narrowed(&self, ordinals: &[usize]) -> String {
        let entry = |&at: &usize| match self.ours.as_ref().and_then(|list| list.split(',').nth(at))
        {
            Some(entry) => entry.trim().to_owned(),
            None => at.to_string(),
        };
        ordinals.iter().map(entry).collect::<Vec<_>>().join(",")
    }

    /// The GPUs that Slurm gave this job, if they are only some of the `count` that are visible.
    pub fn allocation(&self, count: usize) -> Option<Vec<usize>> {
        let listed =
            ["SLURM_STEP_GPUS", "SLURM_JOB_GPUS"].iter().find_map(|it| std::env::var(it).ok());
        let listed = listed.filter(|_| self.ours.is_none())?;
        let ours: Vec<usize> =
            listed.split(',').map(|gpu| gpu.parse().ok()).collect::<Option<_>>()?;
        (ours.len() < count && ours.iter().all(|&gpu| gpu < count)).then_some(ours)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_childs_gpus_are_named_as_in_the_parents_list() {
        let filter = |ours: Option<&str>| GpuFilter { variable: "", ours: ours.map(str::to_owned) };
        assert_eq!(filter(None).narrowed(&[0, 2]), "0,2");
        assert_eq!(filter(Some("5, GPU-8f,1")).narrowed(&[1, 2]), "GPU-8f,1");
    }
}
