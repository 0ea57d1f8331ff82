package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Functions work on Go's heap, and charge the pool for it in two ways.
//
// Whatever can outgrow the arguments without bound, such as the result of repeat, is taken with
// memctx.Grow. Everything else is covered by one charge before each call on large arguments: their
// size, times the function's scratch. A function that says nothing of its scratch gets a generous one.

// scratch returns how many bytes a function may allocate for each byte of an argument, beyond what it charges itself.
type scratch func(site *Site, arg int) int

// shortArgument is too short for any scratch to make its charge more than memctx.SmallBytes.
const shortArgument = 1 << 10

// weighed is an argument whose size counts, and its scratch.
type weighed struct{ arg, scratch int }

func (s scratch) weigh(site *Site) (args []weighed) {
	if s == nil {
		s = usualScratch
	}
	for i, t := range site.Args {
		short := site.Constants != nil && site.Constants[i] != nil && len(site.Constants[i].Bytes) <= shortArgument
		if !short && !t.Kind.InWord() && !t.Bounded() && s(site, i) > 0 {
			args = append(args, weighed{i, s(site, i)})
		}
	}
	return args
}

// Charged is Prepare for a kernel that charges the style's pool for its large arguments.
func (f Function) Charged(site *Site) (Kernel, error) {
	kernel, err := f.Prepare(site)
	args := f.scratch.weigh(site)
	if err != nil || len(args) == 0 {
		return kernel, err
	}
	return (&chargedKernel{function: f, site: site, kernel: kernel, args: args}).run, nil
}

type chargedKernel struct {
	function Function
	site     *Site
	kernel   Kernel
	args     []weighed
}

func (k *chargedKernel) run(c *Call) error {
	// This is at most twice too much. A NULL's bytes are stale, but can only make it more.
	most := 0
	for _, w := range k.args {
		values, lengths := c.Args[w.arg].Bytes, 0
		for _, row := range c.Rows {
			lengths |= len(values[row])
		}
		most += lengths * w.scratch
	}
	if most <= memctx.SmallBytes {
		return k.kernel(c)
	}
	return k.runLarge(c)
}

// runLarge computes a row at a time. Then it replaces the kernel, whose buffers would outlive their charges.
func (k *chargedKernel) runLarge(c *Call) (err error) {
	one, largest := *c, 0
	for i, row := range c.Rows {
		size := k.sizeOf(c.Args, row)
		largest = max(largest, size)
		charge, err := k.site.Style.Pool.Charge(size)
		if err != nil {
			return err
		}
		one.Rows = c.Rows[i : i+1]
		err = k.kernel(&one)
		charge.Release()
		if err != nil {
			return err
		}
	}
	if largest > memctx.SmallBytes {
		k.kernel, err = k.function.Prepare(k.site)
	}
	return err
}

func (k *chargedKernel) sizeOf(args []*batch.Vector, row uint16) (size int) {
	for _, w := range k.args {
		size += k.site.Args[w.arg].Bulk(args[w.arg].Element(row).Datum) * w.scratch
	}
	return size
}

// chargedGenerator holds a charge from one Start to the next.
type chargedGenerator struct {
	Generator
	function SetFunction
	site     *Site
	args     []weighed
	charge   memctx.Charge
}

// charged returns f with generators that charge the style's pool for their large arguments.
func (f SetFunction) charged(s scratch) SetFunction {
	return SetFunction{func(site *Site) (Generator, error) {
		generator, err := f.Prepare(site)
		args := s.weigh(site)
		if err != nil || len(args) == 0 {
			return generator, err
		}
		return &chargedGenerator{Generator: generator, function: f, site: site, args: args}, nil
	}}
}

func (g *chargedGenerator) Start(args []types.Element) (err error) {
	if g.charge != (memctx.Charge{}) {
		if g.Generator, err = g.function.Prepare(g.site); err != nil {
			return err
		}
		g.charge.Release()
	}
	size := 0
	for _, w := range g.args {
		size += g.site.Args[w.arg].Bulk(args[w.arg].Datum) * w.scratch
	}
	if g.charge, err = g.site.Style.Pool.Charge(size); err != nil {
		return err
	}
	return g.Generator.Start(args)
}

// ReadsNames marks a function that takes its text apart, and quotes it in its errors.
func ReadsNames(f Function) Function {
	f.scratch = everyArgument(listScratch)
	return f
}

// ChargesItself marks a function that charges the pool for all that it takes.
func ChargesItself(f Function) Function {
	f.scratch = noScratch
	return f
}

// SetReadsNames is ReadsNames for a function that returns rows.
func SetReadsNames(f SetFunction) SetFunction { return f.charged(everyArgument(listScratch)) }

// withPool chooses a function that charges the pool itself.
func withPool(choose func(*memctx.Pool) Function) Function {
	return withSite(func(site *Site) (Function, error) { return choose(site.Style.Pool), nil })
}
