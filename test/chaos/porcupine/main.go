// Checks that the calls on each row are linearizable. It reads one call a line, as JSON, from
// standard input, draws each row that is not into the folder named, and prints a verdict.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/anishathalye/porcupine"
)

const timePerRow = 20 * time.Second

// A value is "" if the row is absent. Times are in microseconds.
type call struct {
	Row      string
	Caller   int
	Kind     string
	Value    string // read or written
	Expected string // by a swap
	Applied  bool   // of a swap
	Unknown  bool   // it may take effect at any time after Start, or never
	Start    int64
	End      int64
}

type verdict struct {
	Calls     int      `json:"calls"`
	Illegal   []string `json:"illegal"`
	Undecided []string `json:"undecided"`
}

var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		c := input.(call)
		switch c.Kind {
		case "get":
			return c.Value == state, state
		case "put":
			return true, c.Value
		case "delete":
			return true, ""
		case "swap":
			if c.Expected == state {
				return c.Applied || c.Unknown, c.Value
			}
			return !c.Applied, state
		}
		panic("unknown kind of call: " + c.Kind)
	},
	DescribeOperation: func(input, _ any) string {
		c := input.(call)
		if c.Kind == "swap" {
			return fmt.Sprintf("swap(%q, %q): %t", c.Expected, c.Value, c.Applied)
		}
		return fmt.Sprintf("%s %q", c.Kind, c.Value)
	},
}

func main() {
	result := verdict{Illegal: []string{}, Undecided: []string{}}
	rows := map[string][]porcupine.Operation{}
	for decoder := json.NewDecoder(os.Stdin); ; result.Calls++ {
		var c call
		if err := decoder.Decode(&c); err == io.EOF {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		operation := porcupine.Operation{ClientId: c.Caller, Input: c, Call: c.Start, Return: c.End}
		rows[c.Row] = append(rows[c.Row], operation)
	}
	for row, history := range rows {
		switch porcupine.CheckOperationsTimeout(register, history, timePerRow) {
		case porcupine.Unknown:
			result.Undecided = append(result.Undecided, row)
		case porcupine.Illegal:
			result.Illegal = append(result.Illegal, row)
			_, info := porcupine.CheckOperationsVerbose(register, history, timePerRow)
			path := filepath.Join(os.Args[1], row+".html")
			if err := porcupine.VisualizePath(register, info, path); err != nil {
				log.Fatal(err)
			}
		}
	}
	if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		log.Fatal(err)
	}
}
