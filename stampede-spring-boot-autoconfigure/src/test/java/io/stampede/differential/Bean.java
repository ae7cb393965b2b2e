package io.stampede.differential;

import java.io.Serializable;
import org.springframework.beans.factory.annotation.Autowired;

/** A bean whose public methods the generated sequences call. */
abstract class Bean {

    record Query(String id, String other) implements Serializable {}

    @Autowired
    Source source;
}
