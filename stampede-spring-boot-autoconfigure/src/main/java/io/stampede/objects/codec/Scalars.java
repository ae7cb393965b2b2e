package io.stampede.objects.codec;

import io.stampede.objects.codec.TypeCodec.Numbering;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.nio.charset.Charset;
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
import java.util.BitSet;
import java.util.Comparator;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The table of scalars: the JDK's values that hold no object of the application's, each with its writer and reader. */
@SuppressWarnings({"JavaUtilDate", "UnnecessaryStringBuilder"}) // applications do return these classes
final class Scalars {

    /** Estimates in bytes, for each {@link ScalarCodec}. */
    private static final int SMALL = 48;

    private static final int LARGE = 500;

    static final int STRING = 2;

    /** A long string is written once, and later occurrences of the same instance refer to it. */
    static final int LONG_STRING = 3;

    private Scalars() {}

    /** Each row starts with its tag. Those up to 63 are for scalars. */
    static void register() {
        BuiltIns.add(STRING, string(Numbering.NONE), String.class);
        BuiltIns.add(LONG_STRING, string(Numbering.BUILT));
        addBoxes();
        addSmallValues();
        addTimes();
        addTexts();
        addArrays();
        addMutableValues();
        comparator(56, Comparator.naturalOrder());
        comparator(57, Comparator.reverseOrder());
        comparator(58, String.CASE_INSENSITIVE_ORDER);
    }

    private static void addBoxes() {
        immutable(4, Boolean.class, 8, ByteWriter::writeBoolean, ByteReader::readBoolean);
        immutable(5, Byte.class, 8, (out, value) -> out.writeByte(value), ByteReader::readByte);
        immutable(6, Short.class, 8, (out, value) -> out.writeShort(value), ByteReader::readShort);
        immutable(7, Character.class, 8, (out, value) -> out.writeShort(value), in -> (char) in.readShort());
        immutable(8, Integer.class, 16, ByteWriter::writeSignedVarInt, ByteReader::readSignedVarInt);
        immutable(9, Long.class, 16, ByteWriter::writeCompactLong, ByteReader::readCompactLong);
        immutable(10, Float.class, 16, ByteWriter::writeFloat, ByteReader::readFloat);
        immutable(11, Double.class, 16, ByteWriter::writeDouble, ByteReader::readDouble);
    }

    private static void addSmallValues() {
        immutable(12, BigInteger.class, SMALL, BigNumbers::writeInteger, BigNumbers::readInteger);
        immutable(13, BigDecimal.class, SMALL, BigNumbers::writeDecimal, BigNumbers::readDecimal);
        immutable(14, UUID.class, SMALL, Scalars::writeUuid, in -> new UUID(in.readLong(), in.readLong()));
        immutable(
                15,
                Currency.class,
                SMALL,
                (out, currency) -> out.writeString(currency.getCurrencyCode()),
                in -> Currency.getInstance(in.readString()));
        immutable(
                16,
                OptionalInt.class,
                SMALL,
                (out, optional) -> {
                    out.writeBoolean(optional.isPresent());
                    optional.ifPresent(out::writeInt);
                },
                in -> in.readBoolean() ? OptionalInt.of(in.readInt()) : OptionalInt.empty());
        immutable(
                17,
                OptionalLong.class,
                SMALL,
                (out, optional) -> {
                    out.writeBoolean(optional.isPresent());
                    optional.ifPresent(out::writeLong);
                },
                in -> in.readBoolean() ? OptionalLong.of(in.readLong()) : OptionalLong.empty());
        immutable(
                18,
                OptionalDouble.class,
                SMALL,
                (out, optional) -> {
                    out.writeBoolean(optional.isPresent());
                    optional.ifPresent(out::writeDouble);
                },
                in -> in.readBoolean() ? OptionalDouble.of(in.readDouble()) : OptionalDouble.empty());
    }

    private static void addTimes() {
        immutable(19, Instant.class, SMALL, Times::writeInstant, Times::readInstant);
        immutable(20, LocalDate.class, SMALL, Times::writeDate, Times::readDate);
        immutable(21, LocalTime.class, SMALL, Times::writeTime, Times::readTime);
        immutable(22, Duration.class, SMALL, Times::writeDuration, Times::readDuration);
        immutable(23, Period.class, SMALL, Times::writePeriod, Times::readPeriod);
        immutable(24, Year.class, SMALL, (out, year) -> out.writeInt(year.getValue()), in -> Year.of(in.readInt()));
        immutable(25, YearMonth.class, 2 * SMALL, Times::writeYearMonth, Times::readYearMonth);
        immutable(26, MonthDay.class, 2 * SMALL, Times::writeMonthDay, Times::readMonthDay);
        immutable(27, LocalDateTime.class, 2 * SMALL, Times::writeDateTime, Times::readDateTime);
        immutable(28, OffsetTime.class, 2 * SMALL, Times::writeOffsetTime, Times::readOffsetTime);
        immutable(29, OffsetDateTime.class, 2 * SMALL, Times::writeOffsetDateTime, Times::readOffsetDateTime);
        BuiltIns.add(30, text(ZoneId::of), ZoneOffset.class, ZoneId.of("UTC").getClass());
        immutable(31, ZonedDateTime.class, 3 * SMALL, Times::writeZonedDateTime, Times::readZonedDateTime);
    }

    private static void addTexts() {
        immutable(32, Locale.class, LARGE, Scalars::writeLocale, Scalars::readLocale);
        BuiltIns.add(33, text(URI::create), URI.class);
        BuiltIns.add(34, text(Scalars::url), URL.class);
        BuiltIns.add(35, text(Charset::forName), Charset.class);
    }

    private static void addArrays() {
        array(36, PrimitiveArray.BOOLEANS);
        array(37, PrimitiveArray.BYTES);
        array(38, PrimitiveArray.SHORTS);
        array(39, PrimitiveArray.CHARS);
        array(40, PrimitiveArray.INTS);
        array(41, PrimitiveArray.LONGS);
        array(42, PrimitiveArray.FLOATS);
        array(43, PrimitiveArray.DOUBLES);
    }

    private static void addMutableValues() {
        mutable(44, Date.class, SMALL, Times::writeMillis, in -> new Date(in.readLong()));
        mutable(45, java.sql.Date.class, SMALL, Times::writeMillis, in -> new java.sql.Date(in.readLong()));
        mutable(46, java.sql.Time.class, SMALL, Times::writeMillis, in -> new java.sql.Time(in.readLong()));
        mutable(47, java.sql.Timestamp.class, SMALL, Times::writeTimestamp, Times::readTimestamp);
        mutable(
                48,
                BitSet.class,
                SMALL,
                (out, bits) -> PrimitiveArray.LONGS.write(out, bits.toLongArray()),
                in -> BitSet.valueOf(PrimitiveArray.LONGS.read(in)));
        mutable(
                49,
                StringBuilder.class,
                2 * SMALL,
                (out, text) -> out.writeString(text.toString()),
                in -> new StringBuilder(in.readString()));
        mutable(
                50,
                AtomicBoolean.class,
                2 * SMALL,
                (out, flag) -> out.writeBoolean(flag.get()),
                in -> new AtomicBoolean(in.readBoolean()));
        mutable(
                51,
                AtomicInteger.class,
                2 * SMALL,
                (out, number) -> out.writeInt(number.get()),
                in -> new AtomicInteger(in.readInt()));
        mutable(
                52,
                AtomicLong.class,
                2 * SMALL,
                (out, number) -> out.writeLong(number.get()),
                in -> new AtomicLong(in.readLong()));
        mutable(53, TimeZone.getTimeZone("UTC").getClass(), LARGE, Times::writeTimeZone, Times::readTimeZone);
        mutable(54, GregorianCalendar.class, LARGE, Times::writeCalendar, Times::readCalendar);
        mutable(55, Object.class, SMALL, (out, value) -> {}, in -> new Object());
    }

    private static <T> void array(int tag, PrimitiveArray<T> array) {
        mutable(tag, array.type(), SMALL, array::write, array::read);
    }

    private static void comparator(int tag, Object order) {
        BuiltIns.add(tag, new ScalarCodec(Numbering.NONE, 0, (out, value) -> {}, in -> order), order.getClass());
    }

    private static <T> void immutable(
            int tag, Class<T> type, int heap, BiConsumer<ByteWriter, T> writer, Function<ByteReader, Object> read) {
        BuiltIns.add(tag, new ScalarCodec(Numbering.NONE, heap, writer, read), type);
    }

    /** If two fields share one mutable value, they also share one after reading. */
    private static <T> void mutable(
            int tag, Class<T> type, int heap, BiConsumer<ByteWriter, T> writer, Function<ByteReader, Object> read) {
        BuiltIns.add(tag, new ScalarCodec(Numbering.BUILT, heap, writer, read), type);
    }

    private static TypeCodec string(Numbering numbering) {
        return new ScalarCodec(numbering, SMALL, ByteWriter::writeString, ByteReader::readString);
    }

    /** A codec for a class that can be parsed from its own {@code toString}. */
    private static TypeCodec text(Function<String, Object> parser) {
        return new ScalarCodec(
                Numbering.NONE,
                LARGE,
                (out, value) -> out.writeString(value.toString()),
                in -> parser.apply(in.readString()));
    }

    private static URL url(String text) {
        try {
            return URI.create(text).toURL();
        } catch (MalformedURLException e) {
            throw new UnsupportedValueException("a URL is malformed", e);
        }
    }

    private static void writeUuid(ByteWriter out, UUID id) {
        out.writeLong(id.getMostSignificantBits());
        out.writeLong(id.getLeastSignificantBits());
    }

    /**
     * A locale is stored as its language tag, which keeps its script and extensions. One that has no valid tag, such as
     * {@code new Locale("en_US")}, is stored as its language, country and variant.
     */
    private static void writeLocale(ByteWriter out, Locale locale) {
        boolean tagged = Locale.forLanguageTag(locale.toLanguageTag()).equals(locale);
        out.writeBoolean(tagged);
        if (tagged) {
            out.writeString(locale.toLanguageTag());
        } else {
            out.writeString(locale.getLanguage());
            out.writeString(locale.getCountry());
            out.writeString(locale.getVariant());
        }
    }

    private static Locale readLocale(ByteReader in) {
        return in.readBoolean()
                ? Locale.forLanguageTag(in.readString())
                : new Locale(in.readString(), in.readString(), in.readString());
    }
}
