package datetime

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// infiniteSum adds two signs of infinity, of which at most one is 0.
func infiniteSum(a, b int64) (Interval, error) {
	if a+b == 0 {
		return Interval{}, errIntervalRange
	}
	return InfiniteInterval(a + b), nil
}

// Add returns v + w, part by part.
func (v Interval) Add(w Interval) (Interval, error) {
	if !v.Finite() || !w.Finite() {
		return infiniteSum(v.infinity(), w.infinity())
	}
	var c checked
	return c.finiteInterval(int64(v.Months)+int64(w.Months), int64(v.Days)+int64(w.Days), c.add(v.Micros, w.Micros))
}

// Subtract returns v - w, part by part.
func (v Interval) Subtract(w Interval) (Interval, error) {
	if !v.Finite() || !w.Finite() {
		return infiniteSum(v.infinity(), -w.infinity())
	}
	var c checked
	return c.finiteInterval(int64(v.Months)-int64(w.Months), int64(v.Days)-int64(w.Days), c.subtract(v.Micros, w.Micros))
}

// Negate returns -v.
func (v Interval) Negate() (Interval, error) { return Interval{}.Subtract(v) }

// Multiply returns v * factor.
func (v Interval) Multiply(factor float64) (Interval, error) {
	if v.Finite() && !math.IsInf(factor, 0) {
		return v.rescale(func(part float64) float64 { return float64(part * factor) })
	}
	return infiniteLike(float64(CompareIntervals(v, Interval{})) * factor)
}

// Divide returns v / divisor.
func (v Interval) Divide(divisor float64) (Interval, error) {
	switch {
	case divisor == 0:
		return Interval{}, sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")
	case v.Finite():
		return v.rescale(func(part float64) float64 { return part / divisor })
	}
	return infiniteLike(math.Inf(int(v.infinity())) / divisor)
}

// infiniteLike returns the infinity with f's sign. Zero and NaN have none.
func infiniteLike(f float64) (Interval, error) {
	switch {
	case f > 0:
		return longestInterval, nil
	case f < 0:
		return shortestInterval, nil
	}
	return Interval{}, errIntervalRange
}

// rescale applies a product or a quotient to each part. Fractions of months become
// days and those of days become time, each rounded to six places on the way.
//
// Here and in the rest of the package, float64(x*y) keeps the compiler from fusing
// the product with a sum, which would change the last digit on some processors.
func (v Interval) rescale(apply func(float64) float64) (Interval, error) {
	sixPlaces := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthFraction := math.Modf(apply(float64(v.Months)))
	days, dayFraction := math.Modf(apply(float64(v.Days)))
	spilled := sixPlaces(monthFraction * daysPerMonth)
	seconds := sixPlaces((dayFraction + spilled - math.Trunc(spilled)) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	seconds -= float64(carried * secondsPerDay)

	var c checked
	wholeDays := int64(c.narrow(int64(c.narrow(c.truncate(days))) + c.truncate(carried)))
	micros := c.truncate(math.RoundToEven(apply(float64(v.Micros)) + float64(seconds*second)))
	return c.finiteInterval(c.truncate(months), wholeDays+c.truncate(spilled), micros)
}

// carry moves whole multiples of size from small into the 32-bit large, and gives both one sign.
func (c *checked) carry(large, small, size int64) (newLarge, newSmall int64) {
	large, small = int64(c.narrow(large+small/size)), small%size
	switch {
	case large > 0 && small < 0:
		return large - 1, small + size
	case large < 0 && small > 0:
		return large + 1, small - size
	}
	return large, small
}

// JustifyHours turns each 24 hours into a day.
func (v Interval) JustifyHours() (Interval, error) {
	if !v.Finite() {
		return v, nil
	}
	var c checked
	days, micros := c.carry(int64(v.Days), v.Micros, day)
	return c.finiteInterval(int64(v.Months), days, micros)
}

// JustifyDays turns each 30 days into a month.
func (v Interval) JustifyDays() (Interval, error) {
	if !v.Finite() {
		return v, nil
	}
	var c checked
	months, days := c.carry(int64(v.Months), int64(v.Days), daysPerMonth)
	return c.finiteInterval(months, days, v.Micros)
}

// Justify does both, and gives all parts one sign.
func (v Interval) Justify() (Interval, error) {
	if !v.Finite() {
		return v, nil
	}
	var c checked
	days := int64(v.Days) + v.Micros/day
	months, micros := c.carry(int64(v.Months)+days/daysPerMonth, days%daysPerMonth*day+v.Micros%day, daysPerMonth*day)
	return c.finiteInterval(months, micros/day, micros%day)
}
