package io.stampede.objects.model;

import java.io.File;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.net.InetAddress;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.ZoneId;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.time.temporal.WeekFields;
import java.util.BitSet;
import java.util.Calendar;
import java.util.Currency;
import java.util.Date;
import java.util.DoubleSummaryStatistics;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TimeZone;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.xml.datatype.DatatypeConstants;
import javax.xml.datatype.XMLGregorianCalendar;
import org.jspecify.annotations.Nullable;

/**
 * What keys, sizes and copies know of one of the JDK's value types, whose fields reflection cannot read. Such a value holds
 * none of the application's objects, as a {@link JdkContainer} does.
 *
 * <p>A new type needs a row here. It also needs a row in the codec's {@code Scalars} if Redis is to hold it, and its name
 * in {@link Sharing} if it is immutable.
 */
public final class JdkValue<T> {

    /** The nodes of a compiled pattern, on average, for each character of its text. */
    private static final int PATTERN_CHARACTER = 20;

    /** A class has the first row that fits it. Redis holds the texts of keys, so none may change or depend on the JDK. */
    @SuppressWarnings("JavaUtilDate") // users' arguments
    private static final List<JdkValue<?>> ROWS = List.of(
            row(Character.class).key(Object::toString),
            // Double.toString changed its digits in JDK 19.
            row(Double.class).key(Double::toHexString),
            row(Float.class)
                    .key(number -> Double.toHexString(number.doubleValue()))
                    .named("Double"),
            row(BigInteger.class).hides(number -> (number.bitLength() / 32 + 1L) * Integer.BYTES),
            row(BigDecimal.class).key(Object::toString),
            row(UUID.class).key(Object::toString),
            row(ZoneId.class).key(ZoneId::getId).interned(),
            row(TemporalAccessor.class).key(Object::toString).named(null),
            row(TemporalAmount.class).key(Object::toString).named(null),
            row(Timestamp.class).key(Timestamp::toInstant),
            row(Date.class).key(Date::getTime),
            row(Calendar.class)
                    .key(calendar -> calendar.getCalendarType() + " " + calendar.toInstant() + " "
                            + calendar.getTimeZone().getID()),
            row(TimeZone.class).key(TimeZone::getID),
            row(Locale.class).key(Object::toString).interned(),
            row(Currency.class).key(Currency::getCurrencyCode).interned(),
            row(Charset.class).key(Charset::name).interned(),
            // It keeps its scheme, authority, host, path and query as strings of their own.
            row(URI.class)
                    .key(Object::toString)
                    .hides(uri -> 184L + uri.toString().length()),
            row(URL.class).key(URL::toExternalForm),
            row(InetAddress.class).key(InetAddress::getHostAddress),
            row(Path.class).key(path -> path.getFileSystem().provider().getScheme() + ":" + path),
            row(File.class).key(File::getPath),
            row(Pattern.class)
                    .key(pattern -> pattern.flags() + " " + pattern.pattern())
                    .hides(pattern -> 184 + (long) pattern.pattern().length() * PATTERN_CHARACTER),
            row(BitSet.class).key(Object::toString),
            row(OptionalInt.class).key(number -> number.isPresent() ? number.getAsInt() : ""),
            row(OptionalLong.class).key(number -> number.isPresent() ? number.getAsLong() : ""),
            row(OptionalDouble.class).key(number -> number.isPresent() ? Double.toHexString(number.getAsDouble()) : ""),
            row(Class.class).key(type -> type.getName()),
            row(Method.class).key(Object::toString),
            row(ParameterizedType.class).key(ParameterizedType::getTypeName),
            row(XMLGregorianCalendar.class).key(JdkValue::fieldsOf),
            row(Locale.LanguageRange.class)
                    .key(range -> range.getRange() + " " + Double.toHexString(range.getWeight())),
            row(MathContext.class).key(context -> context.getPrecision() + " " + context.getRoundingMode()),
            row(WeekFields.class).key(weeks -> weeks.getFirstDayOfWeek() + " " + weeks.getMinimalDaysInFirstWeek()),
            row(StringBuilder.class).hides(StringBuilder::capacity),
            row(StringBuffer.class).hides(text -> text.capacity()),
            row(ByteBuffer.class).copiedBy(JdkValue::copyOf),
            row(IntSummaryStatistics.class).copiedInto(IntSummaryStatistics::new, IntSummaryStatistics::combine),
            row(LongSummaryStatistics.class).copiedInto(LongSummaryStatistics::new, LongSummaryStatistics::combine),
            row(DoubleSummaryStatistics.class)
                    .copiedInto(DoubleSummaryStatistics::new, DoubleSummaryStatistics::combine));

    private static final JdkValue<?> NONE = row(Object.class);

    private static final ClassValue<JdkValue<?>> OF_CLASS = ClassInfo.<JdkValue<?>>perClass(type -> ROWS.stream()
            .filter(row -> ClassInfo.isJdk(type) && row.type.isAssignableFrom(type))
            .findFirst()
            .orElse(NONE));

    // Only the class's initializer writes these.
    private final Class<T> type;
    private @Nullable String name;
    private @Nullable Function<T, Object> key;
    private @Nullable ToLongFunction<Object> hiddenBytes;
    private @Nullable UnaryOperator<Object> copier;
    private boolean interned;

    private JdkValue(Class<T> type) {
        this.type = type;
        name = type.getSimpleName();
    }

    /** The class's row, or one that says nothing. */
    public static JdkValue<?> of(Class<?> type) {
        return OF_CLASS.get(type);
    }

    /** What the value's key calls its type. */
    public String keyName(Object value) {
        return name == null ? value.getClass().getSimpleName() : name;
    }

    /** The value's content as its key shows it, or null if the row does not say. */
    public @Nullable String keyContent(Object value) {
        return key == null ? null : key.apply(type.cast(value)).toString();
    }

    /** Gives the bytes that no readable field shows, as the length of one array. It is null if there are none. */
    public @Nullable ToLongFunction<Object> hiddenBytes() {
        return hiddenBytes;
    }

    /** Null if the type is immutable, or can be copied by its {@code clone} or its serialization methods. */
    public @Nullable UnaryOperator<Object> copier() {
        return copier;
    }

    /** Whether the JDK keeps one instance for everybody, which no eviction would free. */
    public boolean isInterned() {
        return interned;
    }

    private static <T> JdkValue<T> row(Class<T> type) {
        return new JdkValue<>(type);
    }

    private JdkValue<T> key(Function<T, Object> content) {
        key = content;
        return this;
    }

    /** With null, each class of the type goes by its own name. */
    private JdkValue<T> named(@Nullable String other) {
        name = other;
        return this;
    }

    private JdkValue<T> hides(ToLongFunction<T> bytes) {
        hiddenBytes = value -> bytes.applyAsLong(type.cast(value));
        return this;
    }

    private JdkValue<T> interned() {
        interned = true;
        return this;
    }

    private JdkValue<T> copiedBy(UnaryOperator<T> copy) {
        copier = value -> copy.apply(type.cast(value));
        return this;
    }

    private JdkValue<T> copiedInto(Supplier<T> empty, BiConsumer<T, T> combine) {
        return copiedBy(original -> {
            T copy = empty.get();
            combine.accept(copy, original);
            return copy;
        });
    }

    /** Any of the fields may be unset, and {@code toXMLFormat} throws for most such combinations. */
    private static String fieldsOf(XMLGregorianCalendar time) {
        return Stream.<@Nullable Number>of(
                        time.getEonAndYear(),
                        time.getMonth(),
                        time.getDay(),
                        time.getHour(),
                        time.getMinute(),
                        time.getSecond(),
                        time.getFractionalSecond(),
                        time.getTimezone())
                .map(field -> field == null || field.equals(DatatypeConstants.FIELD_UNDEFINED) ? "-" : field.toString())
                .collect(Collectors.joining(" "));
    }

    private static ByteBuffer copyOf(ByteBuffer buffer) {
        ByteBuffer copy = buffer.isReadOnly()
                ? buffer.duplicate()
                : ByteBuffer.allocate(buffer.capacity()).put(buffer.duplicate().clear());
        return copy.limit(buffer.limit()).position(buffer.position()).order(buffer.order());
    }
}
