import "../../examples/shop/shop.test.ts"
