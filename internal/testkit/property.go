package testkit

import (
	"cmp"
	"fmt"
	"math/rand"
	"os"
	"strconv"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/commands"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
)

// Rand is a generator's source of choices.
type Rand struct{ *rand.Rand }

// NewRand returns the source for a seed.
func NewRand(seed int64) Rand { return Rand{rand.New(rand.NewSource(seed))} }

// OneIn is true once in n times.
func (r Rand) OneIn(n int) bool { return r.Intn(n) == 0 }

// Pick returns one of the choices.
func Pick[T any](r Rand, choices ...T) T { return choices[r.Intn(len(choices))] }

// Shuffled returns a copy of items in random order.
func Shuffled[T any](r Rand, items ...T) []T {
	out := make([]T, len(items))
	for i, j := range r.Perm(len(items)) {
		out[i] = items[j]
	}
	return out
}

// Seed is NOCLOBBER_SEED, or 1.
func Seed(t *testing.T) int64 {
	t.Helper()
	seed, err := strconv.ParseInt(cmp.Or(os.Getenv("NOCLOBBER_SEED"), "1"), 10, 64)
	OK(t, err)
	return seed
}

// Check runs a gopter property with the [Seed].
func Check(t *testing.T, runs int, p gopter.Prop) {
	t.Helper()
	parameters := gopter.DefaultTestParametersWithSeed(Seed(t))
	parameters.MinSuccessfulTests = runs
	parameters.MaxSize = 40
	properties := gopter.NewProperties(parameters)
	properties.Property(t.Name(), p)
	properties.TestingRun(t)
}

// Property requires holds of generated inputs, as a subtest. fresh returns the
// same input each time, in new memory.
func Property[T any](t *testing.T, name string, generate func(Rand) T, holds func(fresh func() T) error) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		Check(t, 400, prop.ForAllNoShrink(func(seed int64) string {
			fresh := func() T { return generate(NewRand(seed)) }
			err := holds(fresh)
			if err != nil {
				return fmt.Sprintf("%v\ninput: %+v", err, fresh())
			}
			return ""
		}, gen.Int64()))
	})
}

// Pure requires call to be deterministic, errors included, and to leave its
// input untouched.
func Pure[T, R any](t *testing.T, generate func(Rand) T, call func(T) (R, error)) {
	t.Helper()
	Property(t, "deterministic", generate, func(fresh func() T) error {
		first, firstErr := call(fresh())
		second, secondErr := call(fresh())
		err := Same(fmt.Sprint(firstErr), fmt.Sprint(secondErr))
		if err != nil {
			return err
		}
		return Same(first, second)
	})
	Property(t, "input untouched", generate, func(fresh func() T) error {
		input := fresh()
		_, _ = call(input) // a refusal must not touch it either
		return Same(fresh(), input)
	})
}

// Stateful runs random sequences of gopter commands. Each command is one call
// of step, which changes the system and its model together and compares them.
// A failing sequence is shrunk.
func Stateful[W any](t *testing.T, runs int, start func(Rand) W, step func(W, Rand) error) {
	t.Helper()
	command := gen.Int64().Map(func(seed int64) commands.Command {
		return &commands.ProtoCommand{
			Name:    strconv.FormatInt(seed, 10),
			RunFunc: func(w commands.SystemUnderTest) commands.Result { return step(w.(W), NewRand(seed)) },
			PostConditionFunc: func(_ commands.State, result commands.Result) *gopter.PropResult {
				return gopter.NewPropResult(result == nil, fmt.Sprint(result))
			},
		}
	})
	Check(t, runs, commands.Prop(&commands.ProtoCommands{
		InitialStateGen:        gen.Int64().WithShrinker(gopter.NoShrinker),
		NewSystemUnderTestFunc: func(seed commands.State) commands.SystemUnderTest { return start(NewRand(seed.(int64))) },
		GenCommandFunc:         func(commands.State) gopter.Gen { return command },
	}))
}
