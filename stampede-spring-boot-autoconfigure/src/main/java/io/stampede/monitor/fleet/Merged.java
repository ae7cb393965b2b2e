package io.stampede.monitor.fleet;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Says how the nodes' values of a report's component become one, where the defaults of {@link Merge} do not suit. */
@Target(ElementType.RECORD_COMPONENT)
@Retention(RetentionPolicy.RUNTIME)
public @interface Merged {

    Rule value();

    /** For {@link Rule#IDENTITY}: a map in the same record. If that has any entry, this component does not count. */
    String unless() default "";

    /** A rule for a number also applies to each point of a time series. */
    enum Rule {
        SUM,
        MAX,
        /** The mean of the nodes that have a figure other than 0. */
        MEAN,
        /** The first node's, whole. */
        FIRST,
        /** Each node has its own in {@code LOCAL}, so they add up. Through Redis they all describe the same thing. */
        SUM_UNLESS_SHARED,
        /** The oldest value counts in {@code LOCAL}. Through Redis, a node has an old one only until its next read. */
        AGE,
        /** The time left of the same value that counts for {@link #AGE}. */
        TIME_LEFT,
        /** Items of a list are merged if they agree in all texts that have this rule. */
        IDENTITY,
        /** A flag or a mode that says whether the nodes share, through Redis, all that its record describes. */
        SHARED,
        /** A time. The record that has the latest is taken whole. */
        LATEST,
        /** The unit of the record's other figures. A node that has another unit than the first is left out. */
        UNIT
    }
}
