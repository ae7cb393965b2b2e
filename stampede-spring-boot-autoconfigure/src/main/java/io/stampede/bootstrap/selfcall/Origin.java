package io.stampede.bootstrap.selfcall;

/** Where a value in a method's code came from. */
sealed interface Origin {

    Origin UNKNOWN = new Unknown();

    /** The receiver of an instance method. */
    Origin THIS = new Argument(0);

    /** One of the method's arguments. The receiver, if there is one, counts as the first. */
    record Argument(int index) implements Origin {}

    /** A field of some object of the class {@code owner}. */
    record Field(String owner, String name) implements Origin {}

    /** Anything else, and a value whose origin depends on the path taken. */
    record Unknown() implements Origin {}
}
