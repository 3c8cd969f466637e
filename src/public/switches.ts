export { declare, isOn, list, pause, pauses, resume, set } from "../services/switches.ts"
