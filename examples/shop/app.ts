import { Layer } from "effect"
import { fakeBackend } from "./fake-backend.ts"
import { Shop } from "./shop.ts"

export default Layer.provide(Shop, fakeBackend().layer)
