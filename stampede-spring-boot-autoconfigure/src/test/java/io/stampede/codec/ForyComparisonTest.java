package io.stampede.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.redis.codec.Fixtures;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.MonthDay;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.apache.fory.Fory;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;
import org.apache.fory.memory.MemoryBuffer;

/** Compares our scalars with Apache Fory's, configured and called as the last release did. */
@SuppressWarnings({"JavaUtilDate", "UnnecessaryStringBuilder"})
class ForyComparisonTest {

    private static final Fory FORY = Fory.builder()
            .withXlang(false)
            .withCompatible(false)
            .withRefTracking(false)
            .withNumberCompressed(true)
            .withStringCompressed(false)
            .withCodegen(false)
            .registerGuavaTypes(false)
            .requireClassRegistration(false)
            .withTypeChecker((resolver, name) -> name.startsWith("java.") || name.startsWith("["))
            .build();

    private static final BigInteger LIMIT = BigInteger.ONE.shiftLeft(80_000);

    @Provide
    Arbitrary<Object> scalars() {
        Arbitrary<Long> nearPowersOfTwo = Combinators.combine(between(0, 63), between(-2, 2), Arbitraries.of(1L, -1L))
                .as((shift, near, sign) -> (sign << shift) + near);
        Arbitrary<Long> longs = Arbitraries.oneOf(Arbitraries.longs(), nearPowersOfTwo);
        Arbitrary<Integer> ints = longs.map(Long::intValue);
        Arbitrary<Float> floats = ints.map(Float::intBitsToFloat);
        Arbitrary<Double> doubles = longs.map(Double::longBitsToDouble);
        Arbitrary<Boolean> booleans = Arbitraries.of(true, false);
        Arbitrary<Character> chars = between(0, 0xffff).map(c -> (char) c.intValue());
        Arbitrary<String> shortStrings = Arbitraries.oneOf(
                Arbitraries.strings().withCharRange('\0', '\u00ff').ofMaxLength(70),
                chars.array(char[].class).ofMaxSize(40).map(String::new),
                Arbitraries.of("\ud800", "a\udc00", "\udc00\ud800", "\ud83d\ude00", "\ufeff", "\ufffe", "\u0100"));
        Arbitrary<String> strings = Combinators.combine(shortStrings, Arbitraries.of(1, 1, 1, 1, 1, 200))
                .as(String::repeat);
        Arbitrary<BigInteger> integers = Arbitraries.oneOf(
                longs.map(BigInteger::valueOf),
                Arbitraries.bytes()
                        .array(byte[].class)
                        .ofMinSize(1)
                        .ofMaxSize(300)
                        .map(BigInteger::new));
        Arbitrary<Integer> nanos = Arbitraries.oneOf(Arbitraries.just(0), between(0, 999_999_999));
        Arbitrary<Integer> sixty = Arbitraries.oneOf(Arbitraries.just(0), between(0, 59));
        Arbitrary<LocalTime> times =
                Combinators.combine(between(0, 23), sixty, sixty, nanos).as(LocalTime::of);
        Arbitrary<LocalDate> dates = Arbitraries.longs()
                .between(LocalDate.MIN.toEpochDay(), LocalDate.MAX.toEpochDay())
                .map(LocalDate::ofEpochDay);
        Arbitrary<LocalDateTime> dateTimes = Combinators.combine(dates, times).as(LocalDateTime::of);
        Arbitrary<ZoneOffset> offsets = Arbitraries.oneOf(between(-72, 72).map(q -> q * 900), between(-64_800, 64_800))
                .map(ZoneOffset::ofTotalSeconds);
        Arbitrary<ZoneId> zones =
                Arbitraries.of(new TreeSet<>(ZoneId.getAvailableZoneIds())).map(ZoneId::of);
        Arbitrary<Long> millis = Arbitraries.longs().between(-50_000_000_000_000L, 50_000_000_000_000L);
        Arbitrary<ZonedDateTime> zoned =
                Combinators.combine(millis.map(Instant::ofEpochMilli), zones).as(Instant::atZone);
        Arbitrary<String> localeParts = Arbitraries.of("", "en", "US", "en_US", "no", "NO", "NY", "ja", "JP", "é世");
        return Arbitraries.oneOf(List.of(
                strings,
                strings.map(StringBuilder::new),
                booleans,
                Arbitraries.bytes(),
                Arbitraries.shorts(),
                chars,
                ints,
                longs,
                floats,
                doubles,
                integers,
                Combinators.combine(integers, between(-10_000, 10_000)).as(BigDecimal::new),
                Combinators.combine(longs, longs).as(UUID::new),
                Arbitraries.of("EUR", "JPY", "XXX").map(Currency::getInstance),
                ints.map(OptionalInt::of),
                longs.map(OptionalLong::of),
                doubles.map(OptionalDouble::of),
                Arbitraries.of(OptionalInt.empty(), OptionalLong.empty(), OptionalDouble.empty()),
                dateTimes.map(time -> time.toInstant(ZoneOffset.UTC)),
                dates,
                times,
                Combinators.combine(longs, nanos).as((seconds, nano) -> Duration.ofSeconds(seconds, nano)),
                Combinators.combine(ints, ints, ints).as(Period::of),
                dates.map(Year::from),
                dates.map(YearMonth::from),
                dates.map(MonthDay::from),
                dateTimes,
                Combinators.combine(times, offsets).as(OffsetTime::of),
                Combinators.combine(dateTimes, offsets).as(OffsetDateTime::of),
                zoned,
                zoned.map(GregorianCalendar::from),
                Combinators.combine(localeParts, localeParts, localeParts).as(Locale::new),
                booleans.array(boolean[].class),
                Arbitraries.bytes().array(byte[].class),
                Arbitraries.shorts().array(short[].class),
                chars.array(char[].class),
                ints.array(int[].class),
                longs.array(long[].class),
                floats.array(float[].class),
                doubles.array(double[].class),
                longs.map(Date::new),
                longs.map(java.sql.Date::new),
                longs.map(java.sql.Time::new),
                Combinators.combine(millis, nanos)
                        .as((second, nano) -> Timestamp.from(Instant.ofEpochSecond(second, nano))),
                longs.array(long[].class).map(BitSet::valueOf),
                booleans.map(AtomicBoolean::new),
                ints.map(AtomicInteger::new),
                longs.map(AtomicLong::new)));
    }

    @Property(seed = "11", tries = 20_000)
    void bothWriteTheSameBytesAndReadEachOthers(@ForAll("scalars") Object value) {
        byte[] ours = ours(value);
        byte[] theirs = theirs(value);

        assertThat(ours).isEqualTo(theirs);
        Fixtures.assertSame(readByUs(theirs, value), value);
        Fixtures.assertSame(readByFory(ours, value), value);
    }

    @Property(seed = "11")
    void tagsAndCountsAreTheSame(@ForAll int number) {
        ByteWriter ours = new ByteWriter();
        ours.writeVarInt(number);
        MemoryBuffer theirs = MemoryBuffer.newHeapBuffer(16);
        theirs.writeVarUInt32(number);

        assertThat(ours.toByteArray()).isEqualTo(theirs.getBytes(0, theirs.writerIndex()));
        assertThat(new ByteReader(ours.toByteArray(), 0).readVarInt()).isEqualTo(number);
    }

    @Example
    void theLimitsAreTheSame() {
        BigInteger largest = LIMIT.subtract(BigInteger.ONE);
        List.of(largest, largest.negate(), new BigDecimal(largest, -10_000), "a".repeat(70_000_000))
                .forEach(value ->
                        assertThat(Arrays.equals(ours(value), theirs(value))).isTrue());
        for (Object value : List.of(
                LIMIT,
                LIMIT.negate(),
                new BigDecimal(LIMIT),
                BigDecimal.valueOf(1, 10_001),
                BigDecimal.valueOf(1, -10_001))) {
            assertThatThrownBy(() -> ours(value)).isInstanceOf(UnsupportedValueException.class);
            assertThatThrownBy(() -> theirs(value)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    /** Fory may copy a builder's inner array, which stays in UTF-16 after its last wide character is deleted. */
    @Example
    void aBuilderThatOnceHeldAWideCharacterIsReadByBoth() {
        StringBuilder builder = new StringBuilder("a世").deleteCharAt(1);

        assertThat(readByUs(theirs(builder), builder)).hasToString("a");
        assertThat(readByFory(ours(builder), builder)).hasToString("a");
    }

    private static Arbitrary<Integer> between(int least, int most) {
        return Arbitraries.integers().between(least, most);
    }

    private static byte[] ours(Object value) {
        ByteWriter out = new ByteWriter();
        ((ScalarCodec) BuiltIns.codecOf(value)).writer().accept(out, value);
        return out.toByteArray();
    }

    private static Object readByUs(byte[] bytes, Object like) {
        ByteReader in = new ByteReader(bytes, 0);
        Object value = ((ScalarCodec) BuiltIns.codecOf(like)).reader().apply(in);
        assertThat(in.remaining()).isZero();
        return value;
    }

    private static byte[] theirs(Object value) {
        MemoryBuffer buffer = MemoryBuffer.newHeapBuffer(256);
        WriteContext out = FORY.getWriteContext();
        out.prepare(buffer, null);
        try {
            if (value instanceof ZonedDateTime time) {
                write(out, time.toOffsetDateTime(), time.getZone().getId());
            } else if (value instanceof Locale locale) {
                boolean tagged = Locale.forLanguageTag(locale.toLanguageTag()).equals(locale);
                write(out, tagged, tagged ? locale.toLanguageTag() : locale);
            } else if (value instanceof GregorianCalendar calendar) {
                write(out, calendar.getTimeZone().getID(), calendar.isLenient());
                out.writeUInt8(calendar.getFirstDayOfWeek());
                out.writeUInt8(calendar.getMinimalDaysInFirstWeek());
                write(out, calendar.getGregorianChange(), calendar.getTime());
            } else {
                write(out, value);
            }
            return buffer.getBytes(0, buffer.writerIndex());
        } finally {
            out.reset();
        }
    }

    @SuppressWarnings("unchecked")
    private static void write(WriteContext out, Object... values) {
        for (Object value : values) {
            out.getTypeResolver()
                    .getSerializer((Class<Object>) value.getClass())
                    .write(out, value);
        }
    }

    private static Object readByFory(byte[] bytes, Object like) {
        ReadContext in = FORY.getReadContext();
        in.prepare(MemoryBuffer.fromByteArray(bytes), null, false);
        try {
            if (like instanceof ZonedDateTime) {
                return read(in, OffsetDateTime.class).atZoneSameInstant(ZoneId.of(in.readString()));
            } else if (like instanceof Locale) {
                return in.readBoolean() ? Locale.forLanguageTag(in.readString()) : read(in, Locale.class);
            } else if (like instanceof GregorianCalendar) {
                GregorianCalendar calendar = new GregorianCalendar(TimeZone.getTimeZone(in.readString()));
                calendar.setLenient(in.readBoolean());
                calendar.setFirstDayOfWeek(in.readUInt8());
                calendar.setMinimalDaysInFirstWeek(in.readUInt8());
                calendar.setGregorianChange(read(in, Date.class));
                calendar.setTime(read(in, Date.class));
                return calendar;
            }
            return read(in, like.getClass());
        } finally {
            in.reset();
        }
    }

    private static <T> T read(ReadContext in, Class<T> type) {
        return in.getTypeResolver().getSerializer(type).read(in);
    }
}
