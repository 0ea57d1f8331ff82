package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

func (r *registry) addBuckets() {
	r.add("width_bucket(float8,float8,float8,int4)", withSite(func(site *Site) (Function, error) {
		return wordPerRow(func(c *Call, row uint16) (int64, error) {
			arg := func(i int) float64 { return wordFloat(c.Args[i].Words[row]) }
			return floatBucket(arg(0), arg(1), arg(2), c.Args[3].Words[row], site.Style.Release)
		}), nil
	}))
	r.add("width_bucket(numeric,numeric,numeric,int4)", withSite(func(site *Site) (Function, error) {
		return wordPerRow(func(c *Call, row uint16) (int64, error) {
			arg := func(i int) numeric.Number { return numeric.Load(c.Args[i].Bytes[row]) }
			return numericBucket(arg(0), arg(1), arg(2), c.Args[3].Words[row], site.Style.Release)
		}), nil
	}))
}

func checkHistogram(count int64, anyNaN, infiniteBound, equalBounds bool) error {
	var fault string
	switch {
	case count <= 0:
		fault = "count must be greater than zero"
	case anyNaN:
		fault = "operand, lower bound, and upper bound cannot be NaN"
	case infiniteBound:
		fault = "lower and upper bounds must be finite"
	case equalBounds:
		fault = "lower bound cannot equal upper bound"
	default:
		return nil
	}
	return sqlstate.Errorf(sqlstate.InvalidArgumentForWidthBucketFunction, "%s", fault)
}

func floatBucket(x, from, to float64, count int64, release *version.Release) (int64, error) {
	if err := checkHistogram(count, math.IsNaN(x) || math.IsNaN(from) || math.IsNaN(to), infinite(from) || infinite(to), from == to); err != nil {
		return 0, err
	}
	if from > to {
		x, from, to = -x, -from, -to
	}
	switch {
	case x < from:
		return 0, nil
	case x >= to:
		return int4Width.narrow(count + 1)
	case !release.Has(version.BucketsByFraction):
		scaled := float64(count) * (x - from)
		if infinite(scaled) || infinite(to-from) {
			return 0, sqlstate.Unsupported("width_bucket with bounds so far apart")
		}
		return int4Width.narrow(int64(scaled/(to-from) + 1))
	case infinite(to - from):
		x, from, to = x/2, from/2, to/2
	}
	return min(int64(float64(count)*((x-from)/(to-from))), count-1) + 1, nil
}

func numericBucket(x, from, to numeric.Number, count int64, release *version.Release) (int64, error) {
	offset, width := x.Sub(from), to.Sub(from)
	if err := checkHistogram(count, x.IsNaN() || from.IsNaN() || to.IsNaN(), !width.IsFinite(), width.Sign() == 0); err != nil {
		return 0, err
	}
	switch {
	case offset.Sign() == -width.Sign():
		return 0, nil
	case x.Sub(to).Sign() != -width.Sign():
		return int4Width.narrow(count + 1)
	}
	divide := numeric.Number.Div
	if release.Has(version.ExactNumericBuckets) {
		divide = numeric.Number.Quo
	}
	before, err := divide(offset.MulExact(numeric.Int(count)), width)
	if err != nil {
		return 0, err
	}
	whole, _ := before.Floor().Int64()
	if release.Has(version.BucketsByFraction) {
		whole = min(whole, count-1)
	}
	return int4Width.narrow(whole + 1)
}
