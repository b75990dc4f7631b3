//! The modules that a case has loaded on its devices, with their kernels and variables.

use std::sync::Arc;

use super::{Devices, Fallible, device_failure};
use crate::device::{Address, Device, Error, ErrorKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::module::Image;
use crate::scenario::{Buffer, Launch, Scenario, Symbol, Unit, UnitKind};

const UNREADABLE: &str =
    "the runtime loaded a binary that hipscen cannot read, so nothing was launched";
const BUFFERED_PRINTF: &str = "printf may have dropped lines: with `-mprintf-kind=buffered` it does \
                               so without an error, so no text can be shown to be absent";

/// A module on one device. Its functions drop first, since they are valid only while it is loaded.
struct Loaded<D: Device> {
    functions: Vec<D::Function>,
    module: D::Module,
}

pub struct Modules<'a, D: Device> {
    scenario: &'a Scenario,
    images: &'a [Arc<Image>],
    devices: &'a Devices<D>,
    /// The result of each load of a module on a device. An error is kept for launches to expect.
    loads: Vec<Result<Loaded<D>, Error>>,
}

impl<'a, D: Device> Modules<'a, D> {
    pub fn load(
        scenario: &'a Scenario,
        images: &'a [Arc<Image>],
        devices: &'a Devices<D>,
    ) -> Fallible<Self> {
        let mut loads = Vec::new();
        for load in &scenario.loads {
            let (device, image) = (&devices[&load.device], &images[load.unit]);
            let loaded = device.load(image).and_then(|module| {
                let functions = image.kernels.iter().map(|kernel| device.function(&module, kernel));
                Ok(Loaded { functions: functions.collect::<Result<_, _>>()?, module })
            });
            if let Err(error) = &loaded {
                let Unit { name, span, kind, may_not_load, .. } = &scenario.units[load.unit];
                let is_refusal =
                    matches!(error.kind, ErrorKind::NoBinary | ErrorKind::InvalidImage);
                if !(*may_not_load && (is_refusal || matches!(kind, UnitKind::Binary(_)))) {
                    return Err(device_failure(error, &format!("loading `{name}`"), Some(span)));
                }
            }
            loads.push(loaded);
        }
        Ok(Self { scenario, images, devices, loads })
    }

    pub fn image(&self, load: usize) -> &'a Image {
        &self.images[self.scenario.loads[load].unit]
    }

    pub fn module(&self, load: usize) -> Result<&D::Module, Error> {
        self.loads[load].as_ref().map(|loaded| &loaded.module).map_err(Error::clone)
    }

    pub fn function(&self, launch: &Launch) -> Result<&D::Function, Error> {
        let loaded = self.loads[launch.load].as_ref().map_err(Error::clone)?;
        // An unreadable binary has no functions. That must not pass for a launch that succeeded.
        loaded.functions.get(launch.kernel).ok_or_else(|| Error::new(ErrorKind::Other, UNREADABLE))
    }

    /// Finds the variable that a `symbol` buffer stands for, and checks that their sizes agree.
    /// The planner cannot check that, as it does not know the size of a binary's variable.
    pub fn variable_address(&self, buffer: &Buffer, symbol: Symbol) -> Fallible<Address> {
        let variable = &self.image(symbol.load).variables[symbol.variable];
        let (name, Buffer { label, span, device, .. }) = (&variable.name, buffer);
        let (address, bytes) = (self.module(symbol.load))
            .and_then(|module| self.devices[device].variable(module, variable))
            .map_err(|error| device_failure(&error, &format!("finding `{name}`"), Some(span)))?;
        if bytes == buffer.bytes() {
            return Ok(address);
        }
        let message = format!("`{name}` has {bytes} bytes, but `{label}` has {}", buffer.bytes());
        let error = Diagnostic::error(Code::PlanSymbol, message).at(span);
        Err(error.help("check its length and its type"))
    }

    /// Fails if the case checks its output, and some of what kernels printed may have been lost.
    pub fn confirm_output(&self) -> Fallible {
        let scenario = self.scenario;
        if scenario.checks.iter().all(|check| check.channel().is_none()) {
            return Ok(());
        }
        let mut texts = scenario.checks.iter().filter_map(|check| check.text());
        let forbids_output = texts.any(|text| text.channel().is_some() && text.forbids_text());
        scenario.loads.iter().zip(&self.loads).try_for_each(|(load, loaded)| {
            let Ok(Loaded { module, .. }) = loaded else { return Ok(()) };
            let Unit { span, request, .. } = &scenario.units[load.unit];
            let is_buffered = self.images[load.unit].prints
                && request.options.iter().any(|option| option == "-mprintf-kind=buffered");
            let confirmed = match is_buffered && forbids_output {
                true => Err(Error::new(ErrorKind::OutputLost, BUFFERED_PRINTF)),
                false => self.devices[&load.device].confirm_output(module),
            };
            confirmed.map_err(|error| device_failure(&error, "capturing the output", Some(span)))
        })
    }
}
