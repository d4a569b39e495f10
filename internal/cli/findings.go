package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"kith"
)

// findingsOutput prints findings as the flags ask.
type findingsOutput struct {
	format string
	asJSON bool
	out    io.Writer
	writer *kith.Writer // nil for a table
}

func (o *findingsOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.format, "format", "table", "`table|tsv|csv|jsonl|ntriples|cypher`")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print a line of JSON for each fact, as --format jsonl does")
	cmd.MarkFlagsMutuallyExclusive("format", "json")
}

func (o *findingsOutput) open(w io.Writer) (err error) {
	if o.out = w; o.asJSON {
		o.format = string(kith.JSONLines)
	}
	if o.format != "table" {
		if o.writer, err = kith.NewWriter(w, kith.Format(o.format)); err != nil {
			return fmt.Errorf("%w, nor table", err)
		}
	}
	return nil
}

func (o *findingsOutput) print(findings []kith.Finding) error {
	if o.writer != nil {
		if err := o.writer.Write(findings...); err != nil {
			return err
		}
		return o.writer.Flush()
	}
	if len(findings) == 0 {
		return nil
	}
	t := newTable(o.out, "Confidence", "Head", "Relation", "Tail", "")
	alignRight(t, 1)
	seen := namesakes{}
	for _, f := range findings {
		seen.note(f.Fact)
	}
	for _, f := range findings {
		f.Fact = seen.tellApart(f.Fact)
		t.AppendRow([]any{probability(f.Confidence), printable(f.HeadName), printable(f.RelationName), printable(f.TailName), knownMark(f.Known)})
	}
	t.SuppressEmptyColumns()
	t.Render()
	return nil
}

// namesakes gives the id of each entity's name in an output, or none where several have the name.
type namesakes map[string]string

func (n namesakes) note(facts ...kith.Fact) {
	for _, f := range facts {
		for _, term := range []kith.Term{{ID: f.Head, Name: f.HeadName}, {ID: f.Tail, Name: f.TailName}} {
			if id, found := n[term.Name]; found && id != term.ID {
				term.ID = ""
			}
			n[term.Name] = term.ID
		}
	}
}

// tellApart adds ids to the names that need them.
func (n namesakes) tellApart(f kith.Fact) kith.Fact {
	label := func(name, id string) string {
		if n[name] == id {
			return name
		}
		return name + " (" + id + ")"
	}
	f.HeadName, f.TailName = label(f.HeadName, f.Head), label(f.TailName, f.Tail)
	return f
}

func knownMark(known bool) string { return map[bool]string{true: "known"}[known] }

func warnUncalibrated(cmd *cobra.Command, m *kith.Model) {
	if !m.Calibrated() {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the graph has too few validation facts to calibrate on, so the confidences rank facts but are only rough probabilities.")
	}
}

// count returns a Progress that counts things on a meter.
func (m *meter) count(things string) func(done, total int) {
	return func(done, total int) {
		m.update(float64(done)/float64(total), func() string { return numbers.Sprintf("%d of %d %s", done, total, things) })
	}
}
