//! Reads a GPU's sensors through NVML, on a thread of its own, and runs its [`Protection`].
//! Nothing here changes a card's settings.

use super::protection::{Levels, Protection};
use super::{Dashboard, Restraint};
use crate::batch::Batch;
use crate::queue::Queue;
use crate::{Error, Processor};
use nvml_wrapper::enum_wrappers::device::TemperatureSensor;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};
use std::sync::Arc;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(100);

struct Watch {
    device: Processor,
    limits: Levels,
    dashboard: Arc<Dashboard>,
    queue: Arc<Queue>,
}

/// Watches the card at this PCI address until the batch ends, if anything needs its readings. It
/// is an error only if a limit needs one that the card does not give.
pub(crate) fn watch(
    batch: &Batch,
    device: Processor,
    address: Option<String>,
) -> Result<(), Error> {
    let limits = Levels {
        celsius: batch.settings.max_temperature,
        watts: batch.settings.max_power,
    };
    let is_limited = limits.celsius.or(limits.watts).is_some();
    if !is_limited && batch.settings.dashboard.is_none() {
        return Ok(());
    }
    let watch = Watch {
        device,
        limits,
        dashboard: batch.dashboard.clone(),
        queue: batch.queue.clone(),
    };
    let (opened, verdict) = crossbeam_channel::bounded(1);
    // Nothing waits for this thread, since NVML can take long to start and to stop.
    std::thread::spawn(move || {
        let ran = address.ok_or(NvmlError::NotSupported).and_then(|address| {
            let nvml = Nvml::init()?;
            let card = nvml.device_by_pci_bus_id(address)?;
            let mut protection = Protection::new(limits);
            limits
                .celsius
                .map(|_| card.temperature(TemperatureSensor::Gpu))
                .transpose()?;
            limits.watts.map(|_| card.power_usage()).transpose()?;
            watch.restrain(protection.restraint);
            let _ = opened.send(Ok(()));
            watch.run(&card, &mut protection);
            Ok(())
        });
        let _ = opened.try_send(ran);
    });
    match is_limited.then(|| verdict.recv()) {
        Some(Ok(Err(cause))) => Err(Error::Device(format!(
            "{device} is not used, since its temperature or power cannot be read through NVML ({cause}); that takes an NVIDIA GPU and its driver's NVML library, so install that or drop the limit"
        ))),
        _ => Ok(()),
    }
}

impl Watch {
    fn run(&self, card: &Device, protection: &mut Protection) {
        let device = self.device;
        let (mut last, mut was_blind, mut was_powerless) = (Instant::now(), false, false);
        while !self.queue.is_closed() {
            let now = Levels {
                celsius: card.temperature(TemperatureSensor::Gpu).ok().map(f64::from),
                watts: card
                    .power_usage()
                    .ok()
                    .map(|milliwatts| f64::from(milliwatts) / 1000.0),
            };
            let utilisation = card
                .utilization_rates()
                .ok()
                .map(|rates| f64::from(rates.gpu) / 100.0);
            let seconds = std::mem::replace(&mut last, Instant::now())
                .elapsed()
                .as_secs_f64();
            self.dashboard
                .update_gpu(device, |gpu| gpu.sense(seconds, now, utilisation));
            match protection.step(seconds.min(0.5), now) {
                Some(restraint) => self.restrain(restraint),
                None if std::mem::replace(&mut was_blind, true) => {}
                None => self.dashboard.notify(format!(
                    "{device} gave no reading; its throttle stays where it is until the next"
                )),
            }
            if protection.is_powerless() && !std::mem::replace(&mut was_powerless, true) {
                self.complain(now);
            }
            self.queue.pause(INTERVAL);
        }
    }

    fn restrain(&self, restraint: Restraint) {
        self.dashboard
            .update_gpu(self.device, |gpu| gpu.restraint = restraint);
    }

    fn complain(&self, now: Levels) {
        let levels = [
            (now.watts, self.limits.watts, "W"),
            (now.celsius, self.limits.celsius, "°C"),
        ];
        for (level, limit, unit) in levels {
            if let Some((level, limit)) = level.zip(limit).filter(|(level, limit)| level > limit) {
                self.dashboard.notify(format!(
                    "{} stays at {level:.0} {unit} with next to no work from this batch, which crawls; raise the limit of {limit} {unit}",
                    self.device
                ));
            }
        }
    }
}
