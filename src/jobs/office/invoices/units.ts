// The dashboard imports this file too, so it imports nothing.

/** NAV's units of measure, in Hungarian. */
export const hungarianUnits = {
  PIECE: "db",
  KILOGRAM: "kg",
  TON: "t",
  KWH: "kWh",
  DAY: "nap",
  HOUR: "óra",
  MINUTE: "perc",
  MONTH: "hónap",
  LITER: "l",
  KILOMETER: "km",
  CUBIC_METER: "m³",
  METER: "m",
  LINEAR_METER: "fm",
  CARTON: "karton",
  PACK: "csomag",
}
