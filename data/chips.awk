# Turns chips.tsv into the table that src/model/chips.h declares.
BEGIN {
    FS = "\t"
    print "#include \"model/chips.h\"\nconst struct chip chip_table[] = {"
}
NR > 1 {
    printf "{\"%s\", \"%s\", %s, %s, %s, %s, %s, {%s, %s, %s, %s, %s, %s, %s}, %s, \"%s\"},\n",
        $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16
}
END { print "};\nconst size_t chip_count = " NR - 1 ";" }
