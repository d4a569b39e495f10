package kith_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"kith"
)

// Train a model, measure it, and ask it about an entity that it has never seen.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "kith")
	check(err)
	defer os.RemoveAll(folder)

	_, err = kith.Train(ctx, []string{"docs/elements.csv"}, folder, kith.TrainOptions{Recipe: kith.Recipe{Steps: 300}})
	check(err)
	model, err := kith.Open(folder, kith.Hardware{})
	check(err)
	defer model.Close()

	evaluation, err := model.Evaluate(ctx, kith.EvaluateOptions{})
	check(err)
	fmt.Println("better than the baseline:", evaluation.MRR > evaluation.Baseline.MRR)

	grown, err := model.With(kith.Additions{Facts: []kith.Query{
		{Head: "ununennium", Relation: "group", Tail: "group 1"},
		{Head: "ununennium", Relation: "family", Tail: "alkali metal"},
	}})
	check(err)
	prediction, err := grown.Predict(ctx, kith.Query{Head: "ununennium", Relation: "block"}, kith.PredictOptions{K: 1})
	check(err)
	fmt.Println(prediction.Answers[0].Name)
	// Output:
	// better than the baseline: true
	// s-block
}
