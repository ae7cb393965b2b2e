// This class keeps its package, because its name is part of stored data that the tests pin.
package io.stampede.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** Values that take the branches of the stored format which one value of each kind does not reach. */
public final class EdgeCases {

    enum NoConstants {}

    private EdgeCases() {}

    /** Add to the end only: the golden tests go by position. */
    @SuppressWarnings("UnnecessaryStringBuilder")
    public static List<Object> values() {
        List<Integer> shared = List.of(1, 2, 3);
        Map<String, Integer> inAccessOrder = new LinkedHashMap<>(4, 1, true);
        inAccessOrder.put("a", 1);
        Properties defaults = new Properties();
        defaults.setProperty("a", "b");
        return List.of(
                "\0\u00ff",
                "\u0100",
                "\udc00\ud800",
                "\ud83d\ude00".repeat(20),
                new StringBuilder("世"),
                false,
                new AtomicBoolean(false),
                '\uffff',
                Integer.MIN_VALUE,
                Integer.MAX_VALUE,
                (1L << 30) - 1,
                1L << 30,
                -(1L << 30),
                -(1L << 30) - 1,
                Long.MAX_VALUE,
                -0.0f,
                Float.intBitsToFloat(0x7fc00001),
                Double.longBitsToDouble(0x7ff8000000000001L),
                BigInteger.ZERO,
                BigInteger.TWO.pow(1100).negate(),
                BigDecimal.ZERO,
                new BigDecimal("1.2E+5"),
                BigDecimal.valueOf(1, 10_000),
                BigDecimal.valueOf(1, -10_000),
                OptionalInt.empty(),
                OptionalLong.of(-2),
                OptionalDouble.empty(),
                Instant.ofEpochSecond(-1, 1),
                LocalTime.MIDNIGHT,
                LocalTime.of(1, 2),
                LocalTime.of(1, 0, 3),
                LocalTime.of(0, 0, 0, 4),
                Duration.ofSeconds(Long.MIN_VALUE),
                Duration.ofSeconds(Long.MAX_VALUE, 999_999_999),
                Duration.ofSeconds((1L << 55) - 1),
                Duration.ofSeconds(1L << 55),
                OffsetTime.of(LocalTime.NOON, ZoneOffset.ofTotalSeconds(1)),
                OffsetDateTime.of(LocalDateTime.MIN, ZoneOffset.ofHoursMinutes(-5, -45)),
                LocalDateTime.of(1850, 1, 1, 0, 0).atZone(ZoneId.of("America/New_York")),
                Locale.ROOT,
                new Locale("no", "NO", "NY"),
                new Locale("ja", "JP", "JP"),
                new Locale("x", "y", "世"),
                new Timestamp(1_001),
                new byte[0],
                new long[17],
                new BitSet(),
                inAccessOrder,
                new Properties(defaults),
                new EnumMap<>(DayOfWeek.class),
                EnumSet.noneOf(DayOfWeek.class),
                EnumSet.noneOf(NoConstants.class),
                EnumSet.of(Character.UnicodeScript.LATIN),
                Stream.empty().toList(),
                Stream.of(1, 2, 3).toList(),
                List.of(shared, Collections.unmodifiableList(shared)),
                Collections.unmodifiableList(Stream.of(1).toList()),
                Collections.unmodifiableSet(EnumSet.of(DayOfWeek.FRIDAY)),
                Collections.unmodifiableMap(Map.of("a", 1)),
                Collections.unmodifiableList(Collections.synchronizedList(new ArrayList<>(shared))));
    }
}
