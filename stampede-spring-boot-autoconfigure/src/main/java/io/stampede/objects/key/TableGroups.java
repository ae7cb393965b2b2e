package io.stampede.objects.key;

/**
 * Names the groups of entries whose loads have read a database table. Redis keys contain these names, so they must never
 * change.
 */
public final class TableGroups {

    private static final String PREFIX = "table:";

    /** Every load that reads a table joins this group, and a write whose tables are unknown evicts it. */
    public static final String UNKNOWN_WRITES = of("(unknown writes)");

    /** A load whose tables are unknown joins this group, and every write evicts it. */
    public static final String ANY_TABLE = of("(any table)");

    private TableGroups() {}

    /** The name is in lower case, and has no schema. */
    public static String of(String table) {
        return PREFIX + Quotes.quote(table);
    }

    public static boolean isOne(String group) {
        return group.startsWith(PREFIX);
    }

    public static String tableOf(String group) {
        return Quotes.unquote(group.substring(PREFIX.length()));
    }
}
