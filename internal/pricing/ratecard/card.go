package ratecard

// Card is a parsed rate card.
type Card struct{}

// Load parses the built-in card.
func Load() *Card { return &Card{} }

// Shapes lists a provider's instance types.
func (c *Card) Shapes(string) []Shape { return nil }

// Shape finds an instance type in any letter case.
func (c *Card) Shape(_, _ string) (Shape, bool) { return Shape{}, false }
