import { Effect } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Cronqueue } from "../../../services/cronqueue.ts"
import * as Doctor from "../../../services/doctor/doctor.ts"
import { DoctorApi } from "../api/doctor.ts"
import { implement } from "../endpoint/implement.ts"

export const doctorApi = implement(DoctorApi, {
  run: () => Cronqueue.use(({ sql }) => Effect.provideService(Doctor.run(), SqlClient, sql)),
})
