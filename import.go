package kith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kith/internal/datasets"
	"kith/internal/folder"
	"kith/internal/formats"
	"kith/internal/formats/source"
	"kith/internal/graph"
)

// ImportOptions adjusts an import. Its zero value suits most files.
type ImportOptions struct {
	Seed      uint64 // Decides which facts are held out, where the data has no validation split.
	Overwrite bool   // Replace a graph that the folder already holds.

	Encoding  string // Of text with no BOM, such as "windows-1252"; UTF-8 if empty.
	Language  string // Of the RDF labels to read; "en" if empty.
	Separator string // Between columns: one character, or "tab". Found if empty.
	Header    string // Whether tables start with one: "yes" or "no". Found if empty.

	// Columns, by name or by number from 1. Found by their usual names if empty.
	HeadColumn, RelationColumn, TailColumn              string
	IDColumn, NameColumn, DescriptionColumn, TypeColumn string

	// Tables of ids and texts. Their names and descriptions outrank those in the data.
	Names, Descriptions, Types, RelationNames []string

	// Progress, if set, follows each download of a benchmark, in bytes. An unknown total is negative.
	Progress func(file string, done, total int64)

	earlier func(head, relation, tail string) (graph.Split, bool) // see graph.Builder
}

// Check refuses options that no input could satisfy. Import calls it too.
func (o ImportOptions) Check() error { return o.forReading().Check() }

func (o ImportOptions) forReading() formats.Options {
	return formats.Options{
		Encoding: o.Encoding, Language: o.Language, Separator: o.Separator, Header: o.Header,
		HeadColumn: o.HeadColumn, RelationColumn: o.RelationColumn, TailColumn: o.TailColumn,
		IDColumn: o.IDColumn, NameColumn: o.NameColumn, DescriptionColumn: o.DescriptionColumn, TypeColumn: o.TypeColumn,
		Names: o.Names, Descriptions: o.Descriptions, Types: o.Types, RelationNames: o.RelationNames,
	}
}

// ImportReport is the account of an import: the counts, what was skipped and why,
// how each file was understood, and the guesses that deserve a look.
type ImportReport struct {
	graph.Account
	formats.Report
	Examples []ImportedFact `json:"examples"`
}

// ImportedFact is a fact as a model will read it: by names, and with its head's description.
type ImportedFact struct {
	Head        string `json:"head"`
	Relation    string `json:"relation"`
	Tail        string `json:"tail"`
	Description string `json:"description,omitempty"`
}

// Import reads a graph and stores it in the folder out. Each of data is a file, a folder,
// "-" for standard input, or a benchmark's name. On an error nothing is written.
func Import(ctx context.Context, data []string, out string, options ImportOptions) (*ImportReport, error) {
	if err := cmp.Or(options.Check(), checkImportTarget(out, options.Overwrite)); err != nil {
		return nil, err
	}
	w, err := folder.Folder(out).Lock()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	if err := checkImportTarget(out, options.Overwrite); err != nil { // Another writer may have just finished.
		return nil, err
	}
	report, err := importTo(ctx, data, string(w.Staging), options)
	if err != nil {
		return nil, err
	}
	return report, w.Publish()
}

// importTo is Import for a folder of staged files.
func importTo(ctx context.Context, data []string, out string, options ImportOptions) (*ImportReport, error) {
	paths, err := fetchBenchmarks(ctx, data, options.Progress)
	if err != nil {
		return nil, err
	}
	builder := graph.NewBuilder(out, options.Seed) // The system's temporary folder may be too small, or in memory.
	defer builder.Close()
	builder.Earlier = options.earlier
	var report ImportReport
	if report.Report, err = formats.Read(ctx, builder, paths, options.forReading()); err != nil {
		return nil, err
	}
	if report.Account, err = builder.Write(ctx, out); err != nil {
		return nil, err
	}
	report.Examples, err = importExamples(out)
	return &report, err
}

// fetchBenchmarks replaces benchmarks' names by their folders. A path that exists comes first.
func fetchBenchmarks(ctx context.Context, data []string, progress datasets.Progress) ([]string, error) {
	paths := slices.Clone(data)
	for i, name := range data {
		_, err := os.Stat(name)
		switch {
		case datasets.Has(name) && folder.Folder(name).Empty(): // The output may have the benchmark's name.
			if paths[i], err = datasets.Folder(ctx, name, progress); err != nil {
				return nil, err
			}
		case name == source.Stdin || !errors.Is(err, fs.ErrNotExist):
		case filepath.Base(name) == name && filepath.Ext(name) == "":
			return nil, fmt.Errorf("%q is no file or folder, nor one of the benchmarks: %s", name, strings.Join(datasets.Names(), ", "))
		default:
			return nil, fmt.Errorf("%s does not exist", name)
		}
	}
	return paths, nil
}

func checkImportTarget(out string, overwrite bool) error {
	if out == "" {
		return errors.New("no folder is named for the graph")
	}
	if info, err := os.Stat(out); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, but a graph needs a folder", out)
	}
	if folder.Folder(out).Has(folder.Settings) && folder.Folder(out).Has(folder.Graph) {
		return fmt.Errorf("%s holds a model, which needs the graph that it has: choose another folder", out)
	}
	switch _, err := os.Stat(filepath.Join(out, graph.FileName)); {
	case err == nil && !overwrite:
		return fmt.Errorf("%s already holds a graph: pass --overwrite to replace it", out)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return err
	}
}

// importExamples picks a few facts from all over a stored graph.
func importExamples(dir string) ([]ImportedFact, error) {
	g, err := graph.Open(dir)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	const wanted, tries = 3, 12
	var examples []ImportedFact
	for i := int64(0); i < tries && len(examples) < wanted; i++ {
		t := g.Forward(g.Edge(g.EdgeCount() * (5 * i % tries) / tries))
		fact := ImportedFact{ // Copies, for the graph's strings go when it is closed.
			Head: strings.Clone(g.EntityName(t.Head)), Relation: strings.Clone(g.RelationName(t.Relation)),
			Tail: strings.Clone(g.EntityName(t.Tail)), Description: strings.Clone(g.Description(t.Head)),
		}
		if !slices.Contains(examples, fact) {
			examples = append(examples, fact)
		}
	}
	return examples, nil
}
