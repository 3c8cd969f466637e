import { Context, Effect, Layer } from "effect"
import { Cronqueue } from "./cronqueue.ts"

type Bind<R> = <A, E>(effect: Effect.Effect<A, E, R>) => Effect.Effect<A, E>

/** A part of the engine with a default, which a Layer inside or around the app replaces. */
export const replaceable = <Shape>(name: string, defaultValue: Shape) => {
  const reference = Context.Reference<Shape>(`cronqueue/${name}`, { defaultValue: () => defaultValue })
  return {
    /** Read from the engine, because a handler's own context does not hold its sibling Layers. */
    current: Cronqueue.use(({ registry }) => Effect.succeed(Context.get(registry.context, reference))),
    /** `bind` gives an Effect the services that the Layer was built with. */
    layer: <R = never>(make: (bind: Bind<R>) => Shape): Layer.Layer<never, never, R> =>
      Layer.effect(
        reference,
        Effect.map(Effect.context<R>(), (context) => make((effect) => Effect.provideContext(effect, context))),
      ),
  }
}
