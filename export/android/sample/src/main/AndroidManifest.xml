<?xml version="1.0" encoding="utf-8"?>
<!-- Also merge export/android/AndroidManifest.xml, which turns the runtime's telemetry off. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="edgecll.sample">

    <!-- A backup would take what the user taught off the phone, and keep what they forget. -->
    <application android:label="edge-cll" android:allowBackup="false">
        <activity android:name=".MainActivity" android:exported="true">
            <intent-filter>
                <action android:name="android.intent.action.MAIN" />
                <category android:name="android.intent.category.LAUNCHER" />
            </intent-filter>
        </activity>
    </application>
</manifest>
