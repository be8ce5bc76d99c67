package pricefile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFindTakesTheMostSpecificRowWithTheRate(t *testing.T) {
	file, err := Parse("p.csv", []byte(`provider,region,zone,os,instance_type,on_demand_usd_per_hour,spot_usd_per_hour
,,,,Big,1,0.1
aws,,,,big,2,
,,,linux,big,3,
,west,,,big,4,
aws,west,,,big,5,
,,west-a,,big,,0.6
,,,windows,big,7,
,,,,BIG,1,
`))
	require.NoError(t, err)
	table, err := NewTable(file)
	require.NoError(t, err)
	for _, tc := range []struct {
		node Key
		spot bool
		want float64
	}{
		{Key{}, false, 1},
		{Key{Provider: "aws"}, false, 2},
		{Key{Provider: "aws", OS: "linux"}, false, 3},
		{Key{Region: "West", OS: "linux"}, false, 4},
		{Key{Provider: "aws", Region: "west", Zone: "west-a"}, false, 5},
		{Key{Provider: "aws", Region: "west", Zone: "west-a"}, true, 0.6},
		{Key{Provider: "aws", Region: "west", Zone: "west-b"}, true, 0.1},
		{Key{Provider: "aws", Region: "west", OS: "windows"}, false, 7},
	} {
		tc.node.InstanceType = "bIG"
		assert.Equal(t, PerNode(tc.want), table.Find(tc.node, tc.spot).Rate(tc.spot), "%+v", tc)
	}
	assert.Nil(t, table.Find(Key{InstanceType: "small"}, false))
	name, _ := table.Spelling("BIG")
	assert.Equal(t, "Big", name)
}

func TestNewTableRefusesFilesThatDisagree(t *testing.T) {
	row := func(usd float64, line int) []Row {
		return []Row{{Key: Key{Region: "west", InstanceType: "big"}, Spot: PerNode(usd), Line: line}}
	}
	_, err := NewTable(File{Name: "a.csv", Rows: row(1, 2)}, File{Name: "b.csv", Rows: row(2, 7)})
	require.ErrorContains(t, err, `b.csv, line 7: "big" for "west" has a different price in a.csv, line 2`)
}
