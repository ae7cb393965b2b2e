package io.stampede.codec;

import io.stampede.codec.TypeCodec.Identity;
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
import java.util.List;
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

    /** Estimates in bytes, for {@link ScalarCodec#heapBytes()}. */
    private static final int SMALL = 48;

    private static final int LARGE = 500;

    static final TypeCodec STRING = string(Identity.NONE);

    /** A long string is written once, and later occurrences of the same instance refer to it. */
    static final TypeCodec LONG_STRING = string(Identity.BUILT);

    private final BuiltIns.Tags tags;

    private Scalars(BuiltIns.Tags tags) {
        this.tags = tags;
    }

    /** A codec's tag is its place in this sequence, which is part of the stored format: add to the end only. */
    static void addTo(BuiltIns.Tags tags) {
        tags.add(STRING, String.class);
        tags.add(LONG_STRING);
        Scalars scalars = new Scalars(tags);
        scalars.addBoxes();
        scalars.addSmallValues();
        scalars.addTimes();
        scalars.addTexts();
        scalars.addArrays();
        scalars.addMutableValues();
        scalars.addComparators();
    }

    private void addBoxes() {
        immutable(Boolean.class, 8, ByteWriter::writeBoolean, ByteReader::readBoolean);
        immutable(Byte.class, 8, (out, value) -> out.writeByte(value), ByteReader::readByte);
        immutable(Short.class, 8, (out, value) -> out.writeShort(value), ByteReader::readShort);
        immutable(Character.class, 8, (out, value) -> out.writeShort(value), in -> (char) in.readShort());
        immutable(Integer.class, 16, ByteWriter::writeSignedVarInt, ByteReader::readSignedVarInt);
        immutable(Long.class, 16, ByteWriter::writeCompactLong, ByteReader::readCompactLong);
        immutable(Float.class, 16, ByteWriter::writeFloat, ByteReader::readFloat);
        immutable(Double.class, 16, ByteWriter::writeDouble, ByteReader::readDouble);
    }

    private void addSmallValues() {
        immutable(BigInteger.class, SMALL, BigNumbers::writeInteger, BigNumbers::readInteger);
        immutable(BigDecimal.class, SMALL, BigNumbers::writeDecimal, BigNumbers::readDecimal);
        immutable(UUID.class, SMALL, Scalars::writeUuid, in -> new UUID(in.readLong(), in.readLong()));
        immutable(
                Currency.class,
                SMALL,
                (out, currency) -> out.writeString(currency.getCurrencyCode()),
                in -> Currency.getInstance(in.readString()));
        immutable(
                OptionalInt.class,
                SMALL,
                (out, optional) -> {
                    out.writeBoolean(optional.isPresent());
                    optional.ifPresent(out::writeInt);
                },
                in -> in.readBoolean() ? OptionalInt.of(in.readInt()) : OptionalInt.empty());
        immutable(
                OptionalLong.class,
                SMALL,
                (out, optional) -> {
                    out.writeBoolean(optional.isPresent());
                    optional.ifPresent(out::writeLong);
                },
                in -> in.readBoolean() ? OptionalLong.of(in.readLong()) : OptionalLong.empty());
        immutable(
                OptionalDouble.class,
                SMALL,
                (out, optional) -> {
                    out.writeBoolean(optional.isPresent());
                    optional.ifPresent(out::writeDouble);
                },
                in -> in.readBoolean() ? OptionalDouble.of(in.readDouble()) : OptionalDouble.empty());
    }

    private void addTimes() {
        immutable(Instant.class, SMALL, Times::writeInstant, Times::readInstant);
        immutable(LocalDate.class, SMALL, Times::writeDate, Times::readDate);
        immutable(LocalTime.class, SMALL, Times::writeTime, Times::readTime);
        immutable(Duration.class, SMALL, Times::writeDuration, Times::readDuration);
        immutable(Period.class, SMALL, Times::writePeriod, Times::readPeriod);
        immutable(Year.class, SMALL, (out, year) -> out.writeInt(year.getValue()), in -> Year.of(in.readInt()));
        immutable(YearMonth.class, 2 * SMALL, Times::writeYearMonth, Times::readYearMonth);
        immutable(MonthDay.class, 2 * SMALL, Times::writeMonthDay, Times::readMonthDay);
        immutable(LocalDateTime.class, 2 * SMALL, Times::writeDateTime, Times::readDateTime);
        immutable(OffsetTime.class, 2 * SMALL, Times::writeOffsetTime, Times::readOffsetTime);
        immutable(OffsetDateTime.class, 2 * SMALL, Times::writeOffsetDateTime, Times::readOffsetDateTime);
        tags.add(text(ZoneId::of), ZoneOffset.class, ZoneId.of("UTC").getClass());
        immutable(ZonedDateTime.class, 3 * SMALL, Times::writeZonedDateTime, Times::readZonedDateTime);
    }

    private void addTexts() {
        immutable(Locale.class, LARGE, Scalars::writeLocale, Scalars::readLocale);
        tags.add(text(URI::create), URI.class);
        tags.add(text(Scalars::url), URL.class);
        tags.add(text(Charset::forName), type -> Charset.class.isAssignableFrom(type) && Fields.isJdk(type));
    }

    private void addArrays() {
        mutable(boolean[].class, SMALL, PrimitiveArrays::writeBooleans, PrimitiveArrays::readBooleans);
        mutable(byte[].class, SMALL, PrimitiveArrays::writeBytes, PrimitiveArrays::readBytes);
        mutable(short[].class, SMALL, PrimitiveArrays::writeShorts, PrimitiveArrays::readShorts);
        mutable(char[].class, SMALL, PrimitiveArrays::writeChars, PrimitiveArrays::readChars);
        mutable(int[].class, SMALL, PrimitiveArrays::writeInts, PrimitiveArrays::readInts);
        mutable(long[].class, SMALL, PrimitiveArrays::writeLongs, PrimitiveArrays::readLongs);
        mutable(float[].class, SMALL, PrimitiveArrays::writeFloats, PrimitiveArrays::readFloats);
        mutable(double[].class, SMALL, PrimitiveArrays::writeDoubles, PrimitiveArrays::readDoubles);
    }

    private void addMutableValues() {
        mutable(Date.class, SMALL, Times::writeMillis, in -> new Date(in.readLong()));
        mutable(java.sql.Date.class, SMALL, Times::writeMillis, in -> new java.sql.Date(in.readLong()));
        mutable(java.sql.Time.class, SMALL, Times::writeMillis, in -> new java.sql.Time(in.readLong()));
        mutable(java.sql.Timestamp.class, SMALL, Times::writeTimestamp, Times::readTimestamp);
        mutable(
                BitSet.class,
                SMALL,
                (out, bits) -> PrimitiveArrays.writeLongs(out, bits.toLongArray()),
                in -> BitSet.valueOf(PrimitiveArrays.readLongs(in)));
        mutable(
                StringBuilder.class,
                2 * SMALL,
                (out, text) -> out.writeString(text.toString()),
                in -> new StringBuilder(in.readString()));
        mutable(
                AtomicBoolean.class,
                2 * SMALL,
                (out, flag) -> out.writeBoolean(flag.get()),
                in -> new AtomicBoolean(in.readBoolean()));
        mutable(
                AtomicInteger.class,
                2 * SMALL,
                (out, number) -> out.writeInt(number.get()),
                in -> new AtomicInteger(in.readInt()));
        mutable(
                AtomicLong.class,
                2 * SMALL,
                (out, number) -> out.writeLong(number.get()),
                in -> new AtomicLong(in.readLong()));
        mutable(TimeZone.getTimeZone("UTC").getClass(), LARGE, Times::writeTimeZone, Times::readTimeZone);
        mutable(GregorianCalendar.class, LARGE, Times::writeCalendar, Times::readCalendar);
        mutable(Object.class, SMALL, (out, value) -> {}, in -> new Object());
    }

    private void addComparators() {
        for (Object order :
                List.of(Comparator.naturalOrder(), Comparator.reverseOrder(), String.CASE_INSENSITIVE_ORDER)) {
            tags.add(new ScalarCodec(Identity.NONE, 0, (out, value) -> {}, in -> order), order.getClass());
        }
    }

    private <T> void immutable(
            Class<T> type, int heapBytes, BiConsumer<ByteWriter, T> writer, Function<ByteReader, Object> reader) {
        tags.add(
                new ScalarCodec(Identity.NONE, heapBytes, (out, value) -> writer.accept(out, type.cast(value)), reader),
                type);
    }

    /** If two fields share one mutable value, they also share one after reading. */
    private <T> void mutable(
            Class<T> type, int heapBytes, BiConsumer<ByteWriter, T> writer, Function<ByteReader, Object> reader) {
        tags.add(
                new ScalarCodec(
                        Identity.BUILT, heapBytes, (out, value) -> writer.accept(out, type.cast(value)), reader),
                type);
    }

    private static TypeCodec string(Identity identity) {
        return new ScalarCodec(
                identity, SMALL, (out, value) -> out.writeString((String) value), ByteReader::readString);
    }

    /** A codec for a class that can be parsed from its own {@code toString}. */
    private static TypeCodec text(Function<String, Object> parser) {
        return new ScalarCodec(
                Identity.NONE,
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
