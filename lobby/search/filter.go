package search

import "slices"

// A test is a Filter made ready to run: the outcomes of a comparison that pass.
type test struct {
	column              *column // nil if no listing has the key
	operands            []value // one, except for "in"
	below, equal, above bool
}

func (f Filter) compile() test {
	t := test{
		below: f.Op == "<" || f.Op == "<=" || f.Op == "!=",
		equal: f.Op == "=" || f.Op == "<=" || f.Op == ">=" || f.Op == "in",
		above: f.Op == ">" || f.Op == ">=" || f.Op == "!=",
	}
	choices, isList := f.Value.([]any)
	if !isList {
		choices = []any{f.Value}
	}
	for _, choice := range choices {
		if v := valueOf(choice); v.kind != missing && !slices.Contains(t.operands, v) {
			t.operands = append(t.operands, v)
		}
	}
	return t
}

// excludes marks "!=", the one op that listings outside its column can pass.
func (t *test) excludes() bool { return t.below && t.above }

func (t *test) exact() bool { return !t.below && !t.above }

func (t *test) passes(v value) bool {
	if t.below == t.above {
		return slices.Contains(t.operands, v) == t.equal && (t.equal || t.below)
	}
	if len(t.operands) != 1 || v.kind != t.operands[0].kind {
		return false
	}
	order := v.compare(t.operands[0])
	return order < 0 && t.below || order == 0 && t.equal || order > 0 && t.above
}

// narrow returns the parts of spans, which are of t's column, that pass t.
func (t *test) narrow(spans []span) []span {
	var passing []span
	for _, s := range spans {
		for _, operand := range t.operands {
			if !t.exact() {
				s = s.only(operand.kind)
			}
			below, part, above := s.around(operand)
			switch {
			case t.below && t.equal:
				part.from = below.from
			case t.above && t.equal:
				part.to = above.to
			case t.below:
				part = below
			case t.above:
				part = above
			}
			if !part.empty() {
				passing = append(passing, part)
			}
		}
	}
	return passing
}
