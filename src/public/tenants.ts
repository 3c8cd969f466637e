export { setWeight, weights } from "../services/queue/claim/weights.ts"
