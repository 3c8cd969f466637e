export { check, examineAll as run } from "../services/doctor/doctor.ts"
