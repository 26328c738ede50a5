package org.example.app;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Shares CPU_MILLISECONDS: heavy does three quarters of the work, under firstCaller. It prints a line when it starts. */
public class Shares {
    static long heavy(int count) {
        long x = 0;
        for (int i = 0; i < count; i++) x = (x * 31 + i) % 1009; // heavy's line
        return x;
    }

    static long light(int count) {
        long x = 0;
        for (int i = 0; i < count; i++) x = (x * 31 + i) % 1009;
        return x;
    }

    static long firstCaller() {
        return heavy(3000) + 1; // firstCaller's line
    }

    static long secondCaller() {
        return light(1000) + 1;
    }

    static long round() {
        return firstCaller() + secondCaller();
    }

    public static void main(String[] arguments) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        System.out.println(System.getProperty("greeting", "ready"));
        long sum = 0;
        long end = threads.getCurrentThreadCpuTime() + Long.parseLong(arguments[0]) * 1000000;
        while (threads.getCurrentThreadCpuTime() < end) {
            for (int i = 0; i < 100; i++) sum += round();
        }
        System.exit(sum == 0 ? 1 : 0);
    }
}
