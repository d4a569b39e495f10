package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"kith"
	"kith/internal/demo"
)

func demoCommand() *cobra.Command {
	var o kith.TrainOptions
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Train on a built-in graph of countries and languages, and show what the model finds",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scratch, err := os.MkdirTemp("", "kith-demo")
			if err != nil {
				return err
			}
			defer os.RemoveAll(scratch)
			data, folder := filepath.Join(scratch, "cldr"), cmp.Or(out, filepath.Join(scratch, "model"))
			if err := demo.Write(data); err != nil {
				return err
			}
			fmt.Fprint(cmd.ErrOrStderr(), "The graph is the world of 2017 in Unicode's CLDR: countries, regions, languages, scripts and currencies.\n\n")
			if _, err := runTraining(cmd, []string{data}, folder, o); err != nil {
				return err
			}
			m, err := openModel(cmd, folder, o.Hardware)
			if err != nil {
				return err
			}
			defer m.Close()
			evaluation, err := m.Evaluate(cmd.Context(), kith.EvaluateOptions{})
			if err != nil {
				return err
			}
			trials, err := m.Trials(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd, map[string]any{"evaluation": evaluation, "trials": trials})
			}
			printDemo(cmd.OutOrStdout(), evaluation, trials, out)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&out, "output", "o", "", "`folder` to keep the model in")
	flags.BoolVar(&o.Overwrite, "overwrite", false, "replace the folder's model")
	flags.IntVar(&o.Steps, "steps", 0, "how many steps to train (default: chosen)")
	flags.Uint64Var(&o.Seed, "seed", 0, "decides which facts are held out, and the training")
	addHardwareFlags(flags, &o.Hardware)
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func printDemo(w io.Writer, evaluation *kith.Evaluation, trials []kith.Trial, kept string) {
	misses := slices.DeleteFunc(slices.Clone(trials), func(t kith.Trial) bool { return t.Rank == 1 })
	found := slices.DeleteFunc(slices.Clone(trials), func(t kith.Trial) bool { return t.Rank > 1 })
	fmt.Fprintf(w, "\nThe model never saw %d test facts. Asked for their tails, it put %d first, such as:\n\n", len(trials), len(found))
	table := newTable(w, "Head", "Relation", "Its answer")
	for _, t := range varied(found, 10) {
		table.AppendRow([]any{t.Head.Name, t.Relation.Name, t.Tail.Name})
	}
	table.Render()
	fmt.Fprintf(w, "\nIt missed %d, such as:\n\n", len(misses))
	table = newTable(w, "Head", "Relation", "Its answer", "The fact's", "Ranked")
	for _, t := range varied(misses, 5) {
		table.AppendRow([]any{t.Head.Name, t.Relation.Name, t.Guess.Name, t.Tail.Name, t.Rank})
	}
	table.Render()
	fmt.Fprint(w, "\nOver both directions of those facts:\n\n")
	printMetrics(w, evaluation)
	if kept == "" {
		fmt.Fprintln(w, "\nKeep this model with 'kith demo -o world', or train on your own graph with 'kith train facts.csv -o model'.")
	} else {
		fmt.Fprintln(w)
		printTry(w, kept, kith.Query{Head: trials[0].Head.ID, Relation: trials[0].Relation.Name}, true)
	}
}

// varied picks n trials, taking the relations in turn.
func varied(trials []kith.Trial, n int) []kith.Trial {
	seen, turns := map[kith.Term]int{}, map[kith.Trial]int{}
	for _, t := range trials {
		turns[t] = seen[t.Relation]
		seen[t.Relation]++
	}
	slices.SortStableFunc(trials, func(a, b kith.Trial) int { return turns[a] - turns[b] })
	return trials[:min(n, len(trials))]
}
