package pricefile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// MaxUSD is far above the hourly price of any machine, and low enough that no sum of prices overflows.
const MaxUSD = 1e6

// ParseAmount reads one amount of USD that stands alone, such as "0.48", "$0.48" or "0,48".
func ParseAmount(text string) (float64, error) {
	return parseAmount(text, '.')
}

// parseAmount reads an amount. decimal is the file's decimal mark, or 0 if that cannot be told.
// It matters only for the likes of 1,234, which is refused unless its mark is that one.
func parseAmount(text string, decimal byte) (float64, error) {
	number := bare(text)
	if number == "-" && strings.Contains(text, "$") {
		return 0, nil // as Excel's accounting format writes zero
	}
	mark, sure := decimalMark(number)
	if !sure && mark != decimal {
		whole, fraction, _ := strings.Cut(number, string(mark))
		return 0, fmt.Errorf("%q is ambiguous: it may mean %s.%s or %s%s; add a fourth decimal, or drop the thousands separator",
			text, whole, fraction, whole, fraction)
	}
	number, grouped := ungroup(number, mark)
	usd, err := strconv.ParseFloat(number, 64)
	switch {
	case errors.Is(err, strconv.ErrRange), math.IsNaN(usd), math.IsInf(usd, 0):
		return 0, fmt.Errorf("%q is not finite; give a price such as 0.48", text)
	case usd < 0, strings.HasPrefix(number, "(") && strings.HasSuffix(number, ")"):
		return 0, fmt.Errorf("%q is negative; give a price of zero or more", text)
	case strings.ContainsFunc(number, func(r rune) bool { return r != '$' && unicode.Is(unicode.Sc, r) }):
		return 0, fmt.Errorf("%q is not in USD; convert it", text)
	case err != nil, !grouped, strings.ContainsAny(number, "x_"): // ParseFloat would take Go's hexadecimal forms.
		return 0, fmt.Errorf("%q is not an amount of USD; give a price such as 0.48", text)
	case usd > MaxUSD:
		return 0, fmt.Errorf("%q is too high for one hour; give the price in USD per hour", text)
	}
	return math.Abs(usd), nil // -0 is 0
}

// bare takes the currency and the unit off an amount, and spells spaces between digits as apostrophes.
func bare(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }) {
		return text
	}
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	for _, unit := range []string{"/h", "/hr", "/hour", "per hour"} {
		text = strings.TrimSuffix(text, unit)
	}
	text = strings.ReplaceAll(text, "\u2212", "-")
	sign := ""
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		sign, text = "-", rest
	}
	for _, currency := range []string{"usd", "us$", "$us", "$"} {
		text = strings.TrimSuffix(strings.TrimPrefix(strings.Trim(text, " '"), currency), currency)
	}
	return sign + strings.NewReplacer(" ", "'", "\u2019", "'").Replace(strings.TrimSpace(text))
}

// decimalMark returns a number's decimal mark, or 0 if it has none.
// It is not sure of a lone mark that could as well separate thousands.
func decimalMark(number string) (mark byte, sure bool) {
	last := strings.LastIndexAny(number, ".,")
	if last < 0 || strings.IndexByte(number, number[last]) < last {
		return 0, true
	}
	whole, fraction := number[:last], number[last+1:]
	thousands := len(fraction) == 3 && isDigits(fraction) && len(whole) <= 3 && isDigits(whole) && whole[0] != '0'
	return number[last], !thousands
}

// ungroup rewrites a number with a decimal point and no thousands separators. It fails if they are misplaced.
func ungroup(number string, mark byte) (string, bool) {
	whole, fraction := number, ""
	if mark != 0 {
		at := strings.LastIndexByte(number, mark)
		whole, fraction = number[:at], "."+number[at+1:]
	}
	at := strings.IndexAny(whole, ".,'")
	if at < 0 {
		return whole + fraction, true
	}
	groups := strings.Split(whole, whole[at:at+1])
	ok := at > 0 && whole[0] != '0' && !slices.ContainsFunc(groups[1:], func(g string) bool { return len(g) != 3 })
	return strings.Join(groups, "") + fraction, ok
}

func isDigits(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}

// isBlank knows the ways in which people and programs write "no value".
func isBlank(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "-", "--", "\u2013", "\u2014", "n/a", "#n/a", "na", "null", "none", `\n`:
		return true
	}
	return false
}
