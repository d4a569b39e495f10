// Generate writes a made-up graph of any size, skewed as real ones are, for the benchmarks of scale.
//
//	go run ./bench/generate -entities 4800000 -relations 822 -facts 21000000 DIR
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	var w world
	flag.IntVar(&w.entities, "entities", 100_000, "the number of entities")
	flag.IntVar(&w.relations, "relations", 200, "the number of relations")
	flag.IntVar(&w.facts, "facts", 500_000, "the number of training facts to draw; some repeat")
	flag.IntVar(&w.descriptionWords, "words", 70, "the mean number of words in a description")
	flag.Uint64Var(&w.seed, "seed", 1, "the seed")
	layout := flag.String("layout", "kg-bert", strings.Join(slices.Sorted(maps.Keys(layouts)), ", ")+"; only kg-bert has descriptions")
	flag.Parse()
	write := layouts[*layout]
	if flag.NArg() != 1 || write == nil || min(w.entities, w.relations) < types || w.facts < w.entities || w.descriptionWords < 1 {
		fmt.Fprintf(os.Stderr, "usage: generate [flags] DIR, with at least %d entities and relations, and as many facts as entities\n", types)
		flag.PrintDefaults()
		os.Exit(2)
	}
	if err := write(&w, flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}
