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
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TimeZone;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.fory.context.ReadContext;
import org.apache.fory.context.WriteContext;

/** The JDK's value types. Fory writes them, except for the few that it would not give back unchanged. */
final class Scalars {

    static final TypeCodec STRING = string(Identity.NONE);

    /** A long string is written once, however often it is mentioned. */
    static final TypeCodec LONG_STRING = string(Identity.BUILT);

    private static final int SMALL = 48;
    private static final int LARGE = 500;

    private Scalars() {}

    /** A form's tag is its place in this list, which is part of the stored format: add to the end only. */
    static void addTo(BuiltIns.Tags tags) {
        tags.add(STRING, String.class);
        tags.add(LONG_STRING);
        Stream.of(Boolean.class, Byte.class, Short.class, Character.class)
                .forEach(type -> tags.add(fory(type, Identity.NONE, 8), type));
        Stream.of(Integer.class, Long.class, Float.class, Double.class)
                .forEach(type -> tags.add(fory(type, Identity.NONE, 16), type));
        Stream.of(BigInteger.class, BigDecimal.class, UUID.class, Currency.class)
                .forEach(type -> tags.add(fory(type, Identity.NONE, SMALL), type));
        Stream.of(OptionalInt.class, OptionalLong.class, OptionalDouble.class)
                .forEach(type -> tags.add(fory(type, Identity.NONE, SMALL), type));
        Stream.of(Instant.class, LocalDate.class, LocalTime.class, Duration.class, Period.class, Year.class)
                .forEach(type -> tags.add(fory(type, Identity.NONE, SMALL), type));
        Stream.of(YearMonth.class, MonthDay.class, LocalDateTime.class, OffsetTime.class, OffsetDateTime.class)
                .forEach(type -> tags.add(fory(type, Identity.NONE, 2 * SMALL), type));
        tags.add(text(ZoneId::of), ZoneOffset.class, ZoneId.of("UTC").getClass());
        tags.add(zonedDateTime(), ZonedDateTime.class);
        tags.add(locale(), Locale.class);
        tags.add(text(URI::create), URI.class);
        tags.add(text(Scalars::url), URL.class);
        tags.add(text(Charset::forName), type -> Charset.class.isAssignableFrom(type) && Fields.isJdk(type));
        Stream.of(boolean[].class, byte[].class, short[].class, char[].class)
                .forEach(type -> tags.add(fory(type, Identity.BUILT, SMALL), type));
        Stream.of(int[].class, long[].class, float[].class, double[].class)
                .forEach(type -> tags.add(fory(type, Identity.BUILT, SMALL), type));
        Stream.of(Date.class, java.sql.Date.class, java.sql.Time.class, java.sql.Timestamp.class, BitSet.class)
                .forEach(type -> tags.add(fory(type, Identity.BUILT, SMALL), type));
        Stream.of(StringBuilder.class, AtomicBoolean.class, AtomicInteger.class, AtomicLong.class)
                .forEach(type -> tags.add(fory(type, Identity.BUILT, 2 * SMALL), type));
        tags.add(timeZone(), TimeZone.getTimeZone("UTC").getClass());
        tags.add(calendar(), GregorianCalendar.class);
        tags.add(new ScalarCodec(Identity.BUILT, SMALL, (out, value) -> {}, in -> new Object()), Object.class);
        Stream.of(Comparator.naturalOrder(), Comparator.reverseOrder(), String.CASE_INSENSITIVE_ORDER)
                .forEach(order -> tags.add(constant(order), order.getClass()));
    }

    private static <T> ScalarCodec fory(Class<T> type, Identity identity, int heapBytes) {
        return new ScalarCodec(
                identity, heapBytes, (out, value) -> write(out, type, type.cast(value)), in -> read(in, type));
    }

    private static <T> void write(WriteContext out, Class<T> type, T value) {
        out.getTypeResolver().getSerializer(type).write(out, value);
    }

    private static <T> T read(ReadContext in, Class<T> type) {
        return in.getTypeResolver().getSerializer(type).read(in);
    }

    private static TypeCodec string(Identity identity) {
        return new ScalarCodec(
                identity, SMALL, (out, value) -> out.writeString((String) value), ReadContext::readString);
    }

    private static TypeCodec text(Function<String, Object> parser) {
        return new ScalarCodec(
                Identity.NONE,
                LARGE,
                (out, value) -> out.writeString(value.toString()),
                in -> parser.apply(in.readString()));
    }

    private static TypeCodec constant(Object constant) {
        return new ScalarCodec(Identity.NONE, 0, (out, value) -> {}, in -> constant);
    }

    private static URL url(String text) {
        try {
            return URI.create(text).toURL();
        } catch (MalformedURLException e) {
            throw new UnsupportedValueException("a URL is malformed", e);
        }
    }

    /** With its offset, which tells the two passes through the hour apart when clocks go back. */
    private static TypeCodec zonedDateTime() {
        return new ScalarCodec(
                Identity.NONE,
                3 * SMALL,
                (out, value) -> {
                    ZonedDateTime time = (ZonedDateTime) value;
                    write(out, OffsetDateTime.class, time.toOffsetDateTime());
                    out.writeString(time.getZone().getId());
                },
                in -> read(in, OffsetDateTime.class).atZoneSameInstant(ZoneId.of(in.readString())));
    }

    /** By its language tag, which keeps script and extensions, or by its parts if they make no valid tag. */
    private static TypeCodec locale() {
        return new ScalarCodec(
                Identity.NONE,
                LARGE,
                (out, value) -> {
                    Locale locale = (Locale) value;
                    boolean tagged =
                            Locale.forLanguageTag(locale.toLanguageTag()).equals(locale);
                    out.writeBoolean(tagged);
                    if (tagged) {
                        out.writeString(locale.toLanguageTag());
                    } else {
                        write(out, Locale.class, locale);
                    }
                },
                in -> in.readBoolean() ? Locale.forLanguageTag(in.readString()) : read(in, Locale.class));
    }

    private static TypeCodec timeZone() {
        return new ScalarCodec(
                Identity.BUILT,
                LARGE,
                (out, value) -> out.writeString(idOf((TimeZone) value)),
                in -> TimeZone.getTimeZone(in.readString()));
    }

    private static TypeCodec calendar() {
        return new ScalarCodec(
                Identity.BUILT,
                LARGE,
                (out, value) -> {
                    GregorianCalendar calendar = (GregorianCalendar) value;
                    out.writeString(idOf(calendar.getTimeZone()));
                    out.writeBoolean(calendar.isLenient());
                    out.writeUInt8(calendar.getFirstDayOfWeek());
                    out.writeUInt8(calendar.getMinimalDaysInFirstWeek());
                    write(out, Date.class, calendar.getGregorianChange());
                    write(out, Date.class, calendar.getTime());
                },
                in -> {
                    GregorianCalendar calendar = new GregorianCalendar(TimeZone.getTimeZone(in.readString()));
                    calendar.setLenient(in.readBoolean());
                    calendar.setFirstDayOfWeek(in.readUInt8());
                    calendar.setMinimalDaysInFirstWeek(in.readUInt8());
                    calendar.setGregorianChange(read(in, Date.class));
                    calendar.setTime(read(in, Date.class));
                    return calendar;
                });
    }

    private static String idOf(TimeZone zone) {
        if (!TimeZone.getTimeZone(zone.getID()).equals(zone)) {
            throw new UnsupportedValueException(
                    "the time zone " + zone.getID() + " has rules of its own. Use java.time");
        }
        return zone.getID();
    }
}
