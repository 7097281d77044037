"""How one patient's examination differs from the next. None of it depends on the class."""

from dataclasses import dataclass

from RFTimeSeriesLogic.simulation.chance import Traits
from RFTimeSeriesLogic.simulation.tissues import PATIENT_ACTIVITY_DEVIATION


@dataclass(frozen=True)
class Patient:
    """Traits that all of a patient's recordings share.

    Attributes:
        signal_to_noise_db: Of tissue of echogenicity 0 dB, before any attenuation.
        attenuation_factor: Multiplies that of every tissue. The scanner's gain compensation does not know it.
        pulsation_mm: Root-mean-square axial movement with the heartbeat.
        activity: Added to that of every tissue. With `vibration_factor`, it is the patient's fingerprint.
        vibration_factor: Multiplies the micro-vibration at every frequency.
        warming_k_s: How fast the beam warms tissue at first.
    """

    gain_db: float
    signal_to_noise_db: float
    attenuation_factor: float
    heart_rate_hz: float
    pulsation_mm: float
    activity: float
    vibration_factor: float
    warming_k_s: float


def draw_patient(traits: Traits) -> Patient:
    return Patient(
        gain_db=traits.normal(0, 2.5),
        signal_to_noise_db=traits.normal(66, 2.5),
        attenuation_factor=traits.log_normal(1, 0.1),
        heart_rate_hz=traits.normal(1.2, 0.15),
        pulsation_mm=traits.log_normal(0.008, 0.15),
        activity=traits.normal(0, PATIENT_ACTIVITY_DEVIATION),
        vibration_factor=traits.log_normal(1, 0.1),
        warming_k_s=traits.log_normal(0.1, 0.2),
    )
