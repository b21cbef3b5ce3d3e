//! Reads a GPU's sensors through NVML, on a thread of its own, and runs its [`Protection`].
//! Nothing here changes a device's settings.

use super::protection::{Protection, SensorValues};
use super::{Dashboard, Throttle};
use crate::queue::Queue;
use crate::threads::Threads;
use crate::{Error, Processor};
use nvml_wrapper::enum_wrappers::device::TemperatureSensor;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(100);

/// The NVML library, which a session starts when a batch first needs a reading.
#[derive(Clone, Default)]
pub(crate) struct Sensors(Arc<OnceLock<Result<Nvml, NvmlError>>>);

/// One GPU to be watched for the length of a batch.
pub(crate) struct Watch {
    pub processor: Processor,
    /// Its place on the PCI bus, by which NVML finds it.
    pub address: Option<String>,
    pub limits: SensorValues,
    pub dashboard: Arc<Dashboard>,
    pub queue: Arc<Queue>,
}

impl Sensors {
    /// Reads a GPU's sensors until the queue closes. It is an error only if a limit needs a reading
    /// that the GPU does not give.
    pub(crate) fn watch(&self, watch: Watch, threads: &Threads) -> Result<(), Error> {
        let (sensors, processor, limits) = (self.clone(), watch.processor, watch.limits);
        let (opened, verdict) = crossbeam_channel::bounded(1);
        // The batch does not wait for this thread, since NVML can take long to start.
        threads.spawn(move || match sensors.open(&watch) {
            Ok(device) => {
                let mut protection = Protection::new(limits);
                watch.set_throttle(protection.throttle);
                let _ = opened.send(Ok(()));
                watch.run(&device, &mut protection);
            }
            Err(cause) => drop(opened.send(Err(cause))),
        });
        let is_limited = limits.celsius.or(limits.watts).is_some();
        match is_limited.then(|| verdict.recv()) {
            Some(Ok(Err(cause))) => Err(Error::Device(format!(
                "{processor} is not used, since its temperature or power cannot be read through NVML ({cause}); that takes an NVIDIA GPU and its driver's NVML library, so install that or drop the limit"
            ))),
            _ => Ok(()),
        }
    }

    /// Stops NVML on another thread, since that can take long too.
    pub(crate) fn close(self, threads: &Threads) {
        if self.0.get().is_some_and(Result::is_ok) {
            threads.spawn(move || drop(self));
        }
    }

    /// Finds the GPU, and tries each sensor that a limit needs.
    fn open(&self, watch: &Watch) -> Result<Device<'_>, String> {
        let address = watch.address.as_deref();
        let address = address.ok_or_else(|| NvmlError::NotSupported.to_string())?;
        let nvml = self.0.get_or_init(Nvml::init).as_ref();
        let found = nvml
            .map_err(ToString::to_string)?
            .device_by_pci_bus_id(address);
        let tried = found.and_then(|device| {
            if watch.limits.celsius.is_some() {
                device.temperature(TemperatureSensor::Gpu)?;
            }
            if watch.limits.watts.is_some() {
                device.power_usage()?;
            }
            Ok(device)
        });
        tried.map_err(|error| error.to_string())
    }
}

impl Watch {
    fn run(&self, device: &Device, protection: &mut Protection) {
        let processor = self.processor;
        let (mut last, mut was_blind, mut was_powerless) = (Instant::now(), false, false);
        while !self.queue.is_closed() {
            let now = SensorValues {
                celsius: device
                    .temperature(TemperatureSensor::Gpu)
                    .ok()
                    .map(f64::from),
                watts: device
                    .power_usage()
                    .ok()
                    .map(|milliwatts| f64::from(milliwatts) / 1000.0),
            };
            let utilisation = device
                .utilization_rates()
                .ok()
                .map(|rates| f64::from(rates.gpu) / 100.0);
            let seconds = std::mem::replace(&mut last, Instant::now())
                .elapsed()
                .as_secs_f64();
            self.dashboard
                .update_gpu(processor, |gpu| gpu.sense(seconds, now, utilisation));
            match protection.step(seconds.min(0.5), now) {
                Some(throttle) => self.set_throttle(throttle),
                None if std::mem::replace(&mut was_blind, true) => {}
                None => self.dashboard.notify(format!(
                    "{processor} gave no reading; its throttle stays where it is until the next"
                )),
            }
            if protection.is_powerless() && !std::mem::replace(&mut was_powerless, true) {
                self.complain(now);
            }
            self.queue.pause(INTERVAL);
        }
    }

    fn set_throttle(&self, throttle: Throttle) {
        self.dashboard
            .update_gpu(self.processor, |gpu| gpu.throttle = throttle);
    }

    fn complain(&self, now: SensorValues) {
        let levels = [
            (now.watts, self.limits.watts, "W"),
            (now.celsius, self.limits.celsius, "°C"),
        ];
        for (level, limit, unit) in levels {
            if let Some((level, limit)) = level.zip(limit).filter(|(level, limit)| level > limit) {
                self.dashboard.notify(format!(
                    "{} stays at {level:.0} {unit} with next to no work from this batch, which crawls; raise the limit of {limit} {unit}",
                    self.processor
                ));
            }
        }
    }
}
