package io.stampede.objects.codec;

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
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.TimeZone;

/** Writes and reads dates, times and zones. The JDK's factory methods reject any stored field that is out of range. */
@SuppressWarnings("JavaUtilDate") // applications do return the old classes
final class Times {

    private static final int QUARTER_HOUR = 900;

    /** Takes the place of an offset's quarter hours if it is no whole number of them. The seconds follow. */
    private static final int ODD_OFFSET = 127;

    private Times() {}

    static void writeInstant(ByteWriter out, Instant instant) {
        out.writeLong(instant.getEpochSecond());
        out.writeInt(instant.getNano());
    }

    static Instant readInstant(ByteReader in) {
        return Instant.ofEpochSecond(in.readLong(), in.readInt());
    }

    static void writeDate(ByteWriter out, LocalDate date) {
        out.writeInt(date.getYear());
        out.writeByte(date.getMonthValue());
        out.writeByte(date.getDayOfMonth());
    }

    static LocalDate readDate(ByteReader in) {
        return LocalDate.of(in.readInt(), in.readByte(), in.readByte());
    }

    /** Fields that are zero at the end are left out. The last field is then complemented, which makes it negative. */
    static void writeTime(ByteWriter out, LocalTime time) {
        if (time.getNano() != 0) {
            out.writeByte(time.getHour());
            out.writeByte(time.getMinute());
            out.writeByte(time.getSecond());
            out.writeInt(time.getNano());
        } else if (time.getSecond() != 0) {
            out.writeByte(time.getHour());
            out.writeByte(time.getMinute());
            out.writeByte(~time.getSecond());
        } else if (time.getMinute() != 0) {
            out.writeByte(time.getHour());
            out.writeByte(~time.getMinute());
        } else {
            out.writeByte(~time.getHour());
        }
    }

    static LocalTime readTime(ByteReader in) {
        int hour = in.readByte();
        if (hour < 0) {
            return LocalTime.of(~hour, 0);
        }
        int minute = in.readByte();
        if (minute < 0) {
            return LocalTime.of(hour, ~minute);
        }
        int second = in.readByte();
        return second < 0 ? LocalTime.of(hour, minute, ~second) : LocalTime.of(hour, minute, second, in.readInt());
    }

    static void writeDuration(ByteWriter out, Duration duration) {
        out.writeSignedVarLong(duration.getSeconds());
        out.writeInt(duration.getNano());
    }

    static Duration readDuration(ByteReader in) {
        return Duration.ofSeconds(in.readSignedVarLong(), in.readInt());
    }

    static void writePeriod(ByteWriter out, Period period) {
        out.writeInt(period.getYears());
        out.writeInt(period.getMonths());
        out.writeInt(period.getDays());
    }

    static Period readPeriod(ByteReader in) {
        return Period.of(in.readInt(), in.readInt(), in.readInt());
    }

    static void writeYearMonth(ByteWriter out, YearMonth month) {
        out.writeInt(month.getYear());
        out.writeByte(month.getMonthValue());
    }

    static YearMonth readYearMonth(ByteReader in) {
        return YearMonth.of(in.readInt(), in.readByte());
    }

    static void writeMonthDay(ByteWriter out, MonthDay day) {
        out.writeByte(day.getMonthValue());
        out.writeByte(day.getDayOfMonth());
    }

    static MonthDay readMonthDay(ByteReader in) {
        return MonthDay.of(in.readByte(), in.readByte());
    }

    static void writeDateTime(ByteWriter out, LocalDateTime time) {
        writeDate(out, time.toLocalDate());
        writeTime(out, time.toLocalTime());
    }

    static LocalDateTime readDateTime(ByteReader in) {
        return LocalDateTime.of(readDate(in), readTime(in));
    }

    static void writeOffsetTime(ByteWriter out, OffsetTime time) {
        writeTime(out, time.toLocalTime());
        writeOffset(out, time.getOffset());
    }

    static OffsetTime readOffsetTime(ByteReader in) {
        return OffsetTime.of(readTime(in), readOffset(in));
    }

    static void writeOffsetDateTime(ByteWriter out, OffsetDateTime time) {
        writeDateTime(out, time.toLocalDateTime());
        writeOffset(out, time.getOffset());
    }

    static OffsetDateTime readOffsetDateTime(ByteReader in) {
        return OffsetDateTime.of(readDateTime(in), readOffset(in));
    }

    /** The offset is stored beside the zone, because 02:30 occurs twice on the night when the clocks go back. */
    static void writeZonedDateTime(ByteWriter out, ZonedDateTime time) {
        writeOffsetDateTime(out, time.toOffsetDateTime());
        out.writeString(time.getZone().getId());
    }

    static ZonedDateTime readZonedDateTime(ByteReader in) {
        return readOffsetDateTime(in).atZoneSameInstant(ZoneId.of(in.readString()));
    }

    static void writeMillis(ByteWriter out, Date date) {
        out.writeLong(date.getTime());
    }

    /** The whole seconds are written as milliseconds, and then the whole fraction as nanoseconds. */
    static void writeTimestamp(ByteWriter out, Timestamp timestamp) {
        out.writeLong(timestamp.getTime() - timestamp.getNanos() / 1_000_000);
        out.writeInt(timestamp.getNanos());
    }

    static Timestamp readTimestamp(ByteReader in) {
        Timestamp timestamp = new Timestamp(in.readLong());
        timestamp.setNanos(in.readInt());
        return timestamp;
    }

    /** Only the id is stored, so a zone whose rules differ from those of its id is refused. */
    static void writeTimeZone(ByteWriter out, TimeZone zone) {
        if (!TimeZone.getTimeZone(zone.getID()).equals(zone)) {
            throw new UnsupportedValueException(
                    "the time zone " + zone.getID() + " has rules of its own. Use java.time");
        }
        out.writeString(zone.getID());
    }

    static TimeZone readTimeZone(ByteReader in) {
        return TimeZone.getTimeZone(in.readString());
    }

    static void writeCalendar(ByteWriter out, GregorianCalendar calendar) {
        writeTimeZone(out, calendar.getTimeZone());
        out.writeBoolean(calendar.isLenient());
        out.writeByte(calendar.getFirstDayOfWeek());
        out.writeByte(calendar.getMinimalDaysInFirstWeek());
        writeMillis(out, calendar.getGregorianChange());
        writeMillis(out, calendar.getTime());
    }

    static GregorianCalendar readCalendar(ByteReader in) {
        GregorianCalendar calendar = new GregorianCalendar(readTimeZone(in));
        calendar.setLenient(in.readBoolean());
        calendar.setFirstDayOfWeek(in.readUnsignedByte());
        calendar.setMinimalDaysInFirstWeek(in.readUnsignedByte());
        calendar.setGregorianChange(new Date(in.readLong()));
        calendar.setTime(new Date(in.readLong()));
        return calendar;
    }

    private static void writeOffset(ByteWriter out, ZoneOffset offset) {
        int seconds = offset.getTotalSeconds();
        if (seconds % QUARTER_HOUR == 0) {
            out.writeByte(seconds / QUARTER_HOUR);
        } else {
            out.writeByte(ODD_OFFSET);
            out.writeInt(seconds);
        }
    }

    private static ZoneOffset readOffset(ByteReader in) {
        int quarters = in.readByte();
        return ZoneOffset.ofTotalSeconds(quarters == ODD_OFFSET ? in.readInt() : quarters * QUARTER_HOUR);
    }
}
